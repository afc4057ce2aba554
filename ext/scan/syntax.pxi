# Classify the words around a pair: its construction, and the conditions of the named relations.

cdef enum:  # the bits of counting.annotation.Syntax
    HAS_DETERMINER, IS_DEFINITE, IS_PLURAL, HAS_PREPOSITION, HAS_MODIFIER, HAS_COMPLEMENT, HAS_CLAUSE, HAS_DATIVE
    IS_REFLEXIVE, HAS_OBLIQUE, HAS_SUBJECT, FOLLOWS_BASE, AGREES, IS_PARTICIPLE, IS_CAPITALIZED, IS_CONJUNCT

cdef enum:
    MAX_FUNCTION_WORD_DISTANCE = 12  # in words from its head; it keeps the searches linear in the sentence length
    SPEAKER_OR_ADDRESSEE = FIRST_PERSON_FEATURE | SECOND_PERSON_FEATURE
    ANY_PERSON = SPEAKER_OR_ADDRESSEE | THIRD_PERSON_FEATURE


cdef inline int is_repair_candidate(WordDecoder decoder, int32_t verb, int32_t noun) except -1 nogil:
    """Return whether a noun has no preposition, and no copula or auxiliary other than `verb`."""
    cdef Words* words = &decoder.sentence.words
    cdef int32_t word, last_word = min(noun + MAX_FUNCTION_WORD_DISTANCE, words.count)
    if abs(verb - noun) > MAX_FUNCTION_WORD_DISTANCE:
        return False
    for word in range(max(noun - MAX_FUNCTION_WORD_DISTANCE, 1), last_word + 1):
        if words.heads[word] == noun and word != verb and decoder.get_label(word).flags & BLOCKS_REPAIR_LABEL:
            return False
    return True


cdef inline int is_function_adverb(WordDecoder decoder, int32_t word, int32_t head) except -1 nogil:
    """Return whether an adverb is a negator, a degree word or a pro-adverb."""
    cdef Layout* layout = &decoder.sentence.layout
    cdef uint32_t features = decoder.get_lemma_features(word)
    if features & FUNCTION_ADVERB_FEATURE:
        return True
    if features & DEGREE_ADVERB_FEATURE and decoder.get_tag(head).tag_class == ADJECTIVE:
        return not decoder.get_features(head) & PARTICIPLE_FEATURE
    features = decoder.get_features(word)
    if features & GRADED_FEATURE and layout.form != layout.lemma:
        # "más" is a comparative in itself, whereas "gravius" is a form of "graviter".
        if decoder.get_form(word) == decoder.get_lemma(word):
            return True
    return features & GRAMMATICAL_FEATURE != 0


cdef int is_reflexive(WordDecoder decoder, int32_t pronoun, int32_t verb, int32_t auxiliary) except -1 nogil:
    """Return whether a pronoun refers to the subject of its verb."""
    cdef uint32_t features = decoder.get_features(pronoun), verb_features
    if decoder.get_label(pronoun).flags & REFLEXIVE_LABEL:
        return True
    if features & SPEAKER_OR_ADDRESSEE:
        verb_features = decoder.get_features(verb)
        if not verb_features & ANY_PERSON:
            verb_features = decoder.get_features(auxiliary)
        if verb_features & ANY_PERSON:
            return (features ^ verb_features) & (ANY_PERSON | PLURAL_FEATURE) == 0
    if features & (REFLEXIVE_FEATURE | DEMONSTRATIVE_FEATURE):  # Finnish "se" is a demonstrative
        return features & REFLEXIVE_FEATURE != 0
    features = decoder.get_lemma_features(pronoun) | decoder.get_string_features(decoder.get_form(pronoun))
    return features & REFLEXIVE_PRONOUN_FEATURE != 0


cdef int describe_syntax(
        WordDecoder decoder, int32_t base, int32_t collocate, const int32_t* clause_children) except -1 nogil:
    """Return the `Syntax` of a pair. `clause_children` are those of the collocate, or of the base after a repair."""
    cdef int32_t* heads = decoder.sentence.words.heads
    cdef int32_t* base_children = decoder.get_children(base)
    cdef int32_t oblique = clause_children[OBLIQUE_ROLE], modifier = base_children[MODIFIER_ROLE], pronoun
    cdef uint32_t base_features = decoder.get_features(base)
    cdef uint32_t collocate_features = decoder.get_features(collocate)
    cdef uint32_t preposition_features = decoder.get_features(base_children[PREPOSITION_ROLE])
    cdef uint32_t determiner_features = decoder.get_features(base_children[DETERMINER_ROLE])
    # A tokenizer may leave the pronoun on its verb, as in "darse", which then has the pronoun's features.
    cdef bint has_reflexive = collocate_features & (REFLEXIVE_FEATURE | SPEAKER_OR_ADDRESSEE) == REFLEXIVE_FEATURE
    cdef bint has_dative = oblique and decoder.get_label(oblique).flags & INDIRECT_LABEL
    cdef bint agrees = collocate_features & THIRD_PERSON_FEATURE and not (
        (collocate_features ^ base_features) & PLURAL_FEATURE)
    cdef int role
    for role in range(PRONOUN_ROLE, SECOND_PRONOUN_ROLE + 1):
        pronoun = clause_children[role]
        if pronoun == 0:
            break
        if is_reflexive(decoder, pronoun, collocate, clause_children[AUXILIARY_ROLE]):
            has_reflexive = True
        elif decoder.get_features(pronoun) & DATIVE_FEATURE or decoder.get_label(pronoun).flags & INDIRECT_LABEL:
            has_dative = True
    return (
        (base_children[DETERMINER_ROLE] != 0 or preposition_features & DEFINITE_FEATURE != 0) << HAS_DETERMINER
        | ((base_features | preposition_features | determiner_features) & DEFINITE_FEATURE != 0) << IS_DEFINITE
        | (base_features & PLURAL_FEATURE != 0) << IS_PLURAL
        | (base_children[PREPOSITION_ROLE] != 0) << HAS_PREPOSITION
        | (modifier != 0 and modifier != collocate) << HAS_MODIFIER
        | (base_children[COMPLEMENT_ROLE] != 0) << HAS_COMPLEMENT
        | (base_children[CLAUSE_ROLE] != 0) << HAS_CLAUSE
        | (has_dative != 0) << HAS_DATIVE
        | (has_reflexive != 0) << IS_REFLEXIVE
        | (oblique != 0 and oblique != base) << HAS_OBLIQUE
        | (clause_children[SUBJECT_ROLE] != 0) << HAS_SUBJECT
        | (collocate > base) << FOLLOWS_BASE
        | (agrees != 0) << AGREES
        | (collocate_features & PARTICIPLE_FEATURE != 0) << IS_PARTICIPLE
        | (heads[base] != collocate and heads[collocate] != base) << IS_CONJUNCT
    )
