"""Model-labelled closed classes of lemmas, for corpora whose features do not mark them.

A lemma applies in every language, so one that is a content word with the same tag in another language is omitted.
"""

import unicodedata

from collodrift.corpus.tagsets import Feature

# Copulas of the languages whose Prague or PROIEL treebanks tag them as verbs.
COPULAS = "sum εἰμί εἰμι wisan wesan beon být byť być biti бꙑти быти եմ"
DEPONENT_ENDINGS = ("or", "μαι")  # verbs whose passive forms are active in meaning
PASSIVE_AUXILIARIES = "werden"
REFLEXIVE_PRONOUNS = "se ſe si sich sig seg sik zich się sa sui себя себе сѧ ἑαυτοῦ"
# These mean "very" with an adjective, as in "bien grande", and "well" with a verb or a participle.
DEGREE_ADVERBS = "bien bem ben bene bé"
# Negators; degree words; and focus particles, connectives and pro-adverbs. Old spellings are included.
FUNCTION_ADVERBS = {
    "es": (
        "no non ni nin nunca jamás jamas tampoco nada",
        "muy mui mucho much más mas menos tan tanto cuan cuán cuanto poco bastante demasiado asaz casi apenas algo",
        "también sólo solo solamente aun aún además asimismo otrosí sí quizá quizás acaso ya todavía siempre ahora "
        "agora entonces luego antes después así ansí aquí acá ahí allí allá ende donde cuando como hoy ayer mañana "
        "empero siquiera",
    ),
    "pt": (
        "não nao nam nom num nem jamais tampouco",
        "muito mais tão tam quão quanto pouco assaz demais quase quasi meio",
        "também tambem só somente ainda inda até mesmo sim talvez já sempre então logo depois assim assi aqui cá aí "
        "ali lá onde quando enquanto pois porém ora senão enfim hoje ontem amanhã aonde donde todavia",
    ),
    "ca": ("mai", "molt més menys massa força gaire gairebé", "també només encara ja ara llavors després així"),
    "fr": (
        "ne pas point guère",
        "très plus moins trop assez peu beaucoup tant autant si aussi presque combien",
        "même seulement encore déjà toujours alors puis ensuite maintenant ainsi donc ici là où",
    ),
    "it": (
        "né neppure nemmeno",
        "molto più meno troppo assai abbastanza piuttosto così appena",
        "anche pure soltanto ancora già allora poi dopo qui qua lì dove come",
    ),
    "la": (
        "haud nec neque numquam nunquam nondum",
        "valde ualde magis maxime minus minime nimis satis parum multum quam paene fere",
        "etiam quoque quidem tantum solum iam semper nunc tunc tum deinde ita sic hic ibi inde ubi tamen ergo igitur",
    ),
    "en": (
        "not n't n’t never neither",
        "very more most less least too so as quite rather much enough almost how",
        "also only just even yet already always ever now then here there thus however when where why",
    ),
    "de": (
        "nicht nie niemals",
        "sehr mehr weniger zu ganz gar ziemlich etwas beinahe kaum wie",
        "auch nur noch schon sogar doch aber immer jetzt nun dann da hier dort wo",
    ),
    "nl": ("niet nooit", "zeer heel meer minder te zo bijna", "ook nog al reeds altijd nu dan toen daar er"),
    "is": (
        "ekki eigi ei aldrei hvergi",
        "mjög svo heldur of hversu hve eins varla alveg afar harla harðla næsta jafn",
        "og líka einnig bara enn þó samt þegar alltaf nú þá síðan áður þannig svona hér þar þangað hingað þaðan "
        "þarna héðan hvar hvernig enda",
    ),
    "grc": (
        "οὐ οὐκ μή οὐδέ μηδέ οὔτε μήτε οὐκέτι μηκέτι οὔπω οὐδέποτε",
        "μάλα μᾶλλον μάλιστα ἧσσον ἥκιστα πάνυ λίαν ἄγαν σχεδόν ὡς",
        "καί ἔτι ἤδη ἀεί νῦν τότε ποτέ εἶτα ἔπειτα αὖ διό οὕτως ὧδε πῶς πως ἐκεῖ ἐνταῦθα ἔνθα ὅθεν ὅπου ποῦ",
    ),
}


def list_lemma_features(*, with_adverbs: bool) -> dict[bytes, int]:
    """Return the features of each listed lemma, in all the spellings that normalize to it."""
    lemmas_by_feature = {
        Feature.COPULA: COPULAS,
        Feature.PASSIVE_AUXILIARY: PASSIVE_AUXILIARIES,
        Feature.REFLEXIVE_PRONOUN: REFLEXIVE_PRONOUNS,
    }
    if with_adverbs:
        groups = (group for language in FUNCTION_ADVERBS.values() for group in language)
        lemmas_by_feature[Feature.FUNCTION_ADVERB] = " ".join(groups)
        lemmas_by_feature[Feature.DEGREE_ADVERB] = DEGREE_ADVERBS
    features: dict[bytes, int] = {}
    for feature, lemmas in lemmas_by_feature.items():
        text = f"{lemmas} {lemmas.title()} {lemmas.upper()}"
        for spelling in f"{text} {unicodedata.normalize('NFD', text)}".encode().split():
            features[spelling] = features.get(spelling, 0) | feature.value
    return features
