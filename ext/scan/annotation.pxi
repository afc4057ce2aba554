# Decode the tags, lemmas and features of a sentence, and look up what its tags and labels mean.
#
# The enums mirror counting/annotation.py, which supplies the meaning of each new tag and label, and corpus/tagsets.py.

cdef enum:
    OTHER_TAG, NOUN, VERB, ADJECTIVE, ADVERB, NAME, PRONOUN, FUNCTION_WORD, TAG_CLASS_COUNT

cdef enum:  # bits by the order of UNIVERSAL_TAGS
    AUXILIARY_TAG = 1 << 4
    VERBAL_TAGS = 1 << 3 | AUXILIARY_TAG

cdef enum:
    PREPOSITION_ROLE, DETERMINER_ROLE, MODIFIER_ROLE, COMPLEMENT_ROLE, CLAUSE_ROLE, SUBJECT_ROLE, OBLIQUE_ROLE
    PARTICLE_ROLE, AUXILIARY_ROLE, PRONOUN_ROLE, SECOND_PRONOUN_ROLE, ROLE_COUNT

cdef enum:
    CONJUNCT_LABEL = 1 << 0
    CLITIC_LABEL = 1 << 1
    INDIRECT_LABEL = 1 << 2
    REFLEXIVE_LABEL = 1 << 3
    PARTICLE_LABEL = 1 << 4
    FIXED_LABEL = 1 << 5
    COPULA_LABEL = 1 << 6
    BLOCKS_REPAIR_LABEL = 1 << 7
    OBJECT_LABEL = 1 << 8
    COORDINATOR_LABEL = 1 << 9
    OTHER_SCHEME_LABEL = 1 << 10

cdef enum:
    DEFINITE_FEATURE = 1 << 0
    PLURAL_FEATURE = 1 << 1
    DATIVE_FEATURE = 1 << 2
    REFLEXIVE_FEATURE = 1 << 3
    FIRST_PERSON_FEATURE = 1 << 4
    SECOND_PERSON_FEATURE = 1 << 5
    THIRD_PERSON_FEATURE = 1 << 6
    PARTICIPLE_FEATURE = 1 << 7
    DEMONSTRATIVE_FEATURE = 1 << 10
    GRAMMATICAL_FEATURE = 1 << 11
    GRADED_FEATURE = 1 << 12
    COLUMN_FEATURES = (1 << 13) - 1
    REFLEXIVE_PRONOUN_FEATURE = 1 << 15
    FUNCTION_ADVERB_FEATURE = 1 << 16
    DEGREE_ADVERB_FEATURE = 1 << 17
    DEPONENT_FEATURE = 1 << 18
    LEMMA_FEATURES = (1 << 19) - (1 << 13)
    IS_MEMOIZED = 1 << 30

# A mask has one bit for each relation.
cdef struct TagInfo:
    uint64_t head_mask, dependent_mask
    int32_t tag_class
    uint32_t tag_bit

cdef struct LabelInfo:
    uint64_t relation_mask
    int8_t role             # -1 for none
    uint8_t slot            # 0 for an arc that is no context
    uint16_t flags
    uint8_t is_candidate    # the word may be the dependent of a pair

cdef struct WordInfo:
    int32_t lemma, tag
    Span lemma_text
    int32_t children[ROLE_COUNT + 1]  # the nearest child in each role, or 0; the last entry is for no role

# Strings with their features. A lookup adds the string, with no features.
cdef struct FeatureTable:
    Interner names
    Vector features  # uint32 by id, for the listed strings


cdef int32_t intern_bytes(Interner* table, bytes text) except -1:
    cdef bytes padded_text = text + bytes(INLINE_KEY_SIZE)
    return intern_span(table, Span(padded_text, len(text)))


cdef int initialize_feature_table(FeatureTable* table, dict features_by_name) except -1:
    cdef uint32_t features
    initialize_interner(&table.names, features_by_name)
    for features in features_by_name.values():
        append_bytes(&table.features, &features, 4)
    return 0


cdef int look_up_features(FeatureTable* table, Span name) except -1 nogil:
    cdef size_t name_id = intern_span(&table.names, name)
    return (<uint32_t*> table.features.data)[name_id] if 4 * name_id < table.features.size else 0


cdef void free_feature_table(FeatureTable* table) noexcept:
    free_interner(&table.names)
    free(table.features.data)


cdef inline Span truncate_at(Span span, uint8_t separator) noexcept nogil:
    cdef const uint8_t* end = <const uint8_t*> memchr(span.text, separator, span.length)
    return Span(span.text, <int32_t> (end - span.text)) if end else span


@cython.final
cdef class WordDecoder:
    """Decodes all words of a sentence at once, or single words on demand."""

    cdef Interner strings, tags, features, deponent_endings
    cdef FeatureTable feature_names, listed_lemmas
    cdef Vector tag_infos, label_infos, feature_bits, string_features, word_buffer
    cdef object annotation
    cdef Sentence* sentence
    cdef WordInfo* words
    cdef bint is_decoded, has_children

    def __cinit__(self, annotation, strings, tags):
        self.annotation = annotation
        initialize_interner(&self.strings, strings)
        initialize_interner(&self.tags, tags)
        initialize_interner(&self.features, ())
        initialize_interner(&self.deponent_endings, annotation.deponent_endings)
        initialize_feature_table(&self.feature_names, annotation.feature_names)
        initialize_feature_table(&self.listed_lemmas, annotation.lemma_features)
        self.describe_new_tags()

    def __dealloc__(self):
        free_interner(&self.strings)
        free_interner(&self.tags)
        free_interner(&self.features)
        free_interner(&self.deponent_endings)
        free_feature_table(&self.feature_names)
        free_feature_table(&self.listed_lemmas)
        free(self.string_features.data)
        free(self.tag_infos.data)
        free(self.label_infos.data)
        free(self.feature_bits.data)
        free(self.word_buffer.data)

    cdef int describe_new_tags(self) except -1 with gil:
        cdef TagInfo info
        for tag in range(self.tag_infos.size // sizeof(TagInfo), <size_t> self.tags.count):
            name = decode_span(get_interned(&self.tags, tag))
            info.head_mask, info.dependent_mask, info.tag_class, info.tag_bit = self.annotation.describe_tag(name)
            append_bytes(&self.tag_infos, &info, sizeof(TagInfo))
        return 0

    cdef int describe_new_labels(self) except -1 with gil:
        cdef LabelInfo info
        for label in range(self.label_infos.size // sizeof(LabelInfo), <size_t> self.sentence.labels.count):
            name = decode_span(get_interned(&self.sentence.labels, label))
            info.relation_mask, info.role, info.slot, info.flags, info.is_candidate = self.annotation.describe_label(name)
            append_bytes(&self.label_infos, &info, sizeof(LabelInfo))
        return 0

    cdef inline int reserve_words(self, int32_t word_count) except -1 nogil:
        self.words = <WordInfo*> reserve(&self.word_buffer, (word_count + 1) * sizeof(WordInfo))
        return 0

    cdef inline int start_sentence(self, Sentence* sentence) except -1 nogil:
        self.sentence = sentence
        self.is_decoded = sentence.index.text == NULL  # words from arrays are set beforehand
        self.has_children = False
        if sentence.labels.count * sizeof(LabelInfo) > self.label_infos.size:
            self.describe_new_labels()
        return self.reserve_words(sentence.words.count)

    cdef int decode_words(self) except -1 nogil:
        """Intern the lemma and the tag of every word."""
        cdef Sentence* sentence = self.sentence
        cdef const LineIndex* index = &sentence.index
        cdef bint is_standard = sentence.layout.lemma == 2 and sentence.layout.tag == 3 and sentence.layout.width > 4
        cdef WordInfo* words = self.words
        cdef int32_t word, start, lemma_start, tag_start
        cdef uint64_t after_form, after_lemma, after_tag
        cdef Span lemma, tag
        if self.is_decoded:
            return 0
        for word in range(1, sentence.words.count + 1):
            start = get_line_start(index, sentence.words.lines[word])
            after_form = load_window(index.separator_bits, start)
            after_form &= after_form - 1
            after_lemma = after_form & (after_form - 1)
            after_tag = after_lemma & (after_lemma - 1)
            if is_standard and after_tag:
                lemma_start = count_trailing_zeros(after_form) + 1
                tag_start = count_trailing_zeros(after_lemma) + 1
                lemma = Span(index.text + start + lemma_start, tag_start - lemma_start - 1)
                tag = Span(index.text + start + tag_start, count_trailing_zeros(after_tag) - tag_start)
            else:
                lemma = get_word_field(sentence, word, sentence.layout.lemma)
                tag = get_word_field(sentence, word, sentence.layout.tag)
            # The lemma is interned in a second loop, so that the cache misses of a sentence overlap.
            prefetch_slot(&self.strings, lemma.text, lemma.length)
            words[word].lemma_text = lemma
            words[word].tag = intern_span(&self.tags, tag)
        for word in range(1, sentence.words.count + 1):
            words[word].lemma = intern_span(&self.strings, words[word].lemma_text)
        if self.tags.count * sizeof(TagInfo) > self.tag_infos.size:
            self.describe_new_tags()
        self.is_decoded = True
        return 0

    cdef inline LabelInfo* get_label(self, int32_t word) noexcept nogil:
        return <LabelInfo*> self.label_infos.data + self.sentence.words.labels[word]

    cdef inline TagInfo* get_tag(self, int32_t word) except NULL nogil:
        """The pointer is valid until the next call."""
        cdef int32_t tag
        if self.is_decoded:
            return <TagInfo*> self.tag_infos.data + self.words[word].tag
        tag = intern_span(&self.tags, get_word_field(self.sentence, word, self.sentence.layout.tag))
        if tag * sizeof(TagInfo) == self.tag_infos.size:
            self.describe_new_tags()
        return <TagInfo*> self.tag_infos.data + tag

    cdef inline int32_t get_lemma(self, int32_t word) except -1 nogil:
        if self.is_decoded:
            return self.words[word].lemma
        return intern_span(&self.strings, get_word_field(self.sentence, word, self.sentence.layout.lemma))

    cdef inline int32_t get_form(self, int32_t word) except -2 nogil:
        """Return -1 for word 0. The form of a word from arrays is its lemma."""
        if word == 0:
            return -1
        if self.sentence.index.text == NULL:
            return self.words[word].lemma
        return intern_span(&self.strings, get_word_field(self.sentence, word, self.sentence.layout.form))

    cdef inline void prefetch_form(self, int32_t word) noexcept nogil:
        cdef Span form
        if self.sentence.index.text:
            form = get_word_field(self.sentence, word, self.sentence.layout.form)
            prefetch_slot(&self.strings, form.text, form.length)

    cdef int get_features(self, int32_t word) except -1 nogil:
        cdef Span features
        cdef int32_t features_id
        cdef uint32_t bits
        if word == 0 or self.sentence.index.text == NULL:
            return 0
        features = get_word_field(self.sentence, word, self.sentence.layout.features)
        features_id = intern_span(&self.features, features)
        if 4 * <size_t> features_id == self.feature_bits.size:
            bits = self.parse_features(features)
            append_bytes(&self.feature_bits, &bits, 4)
        return (<uint32_t*> self.feature_bits.data)[features_id]

    cdef int parse_features(self, Span features) except -1 nogil:
        cdef Span feature
        cdef int bits = 0
        while features.length > 0:
            feature = truncate_at(features, c'|')
            features = Span(features.text + feature.length + 1, features.length - feature.length - 1)
            feature = strip_spaces(feature)
            bits |= look_up_features(&self.feature_names, feature)
            bits |= look_up_features(&self.feature_names, truncate_at(feature, c'='))
        return bits

    cdef inline int get_lemma_features(self, int32_t word) except -1 nogil:
        return self.get_string_features(self.get_lemma(word)) if word else 0

    cdef int get_string_features(self, int32_t string_id) except -1 nogil:
        """Return the features of a listed lemma. A homograph number, as in "sum#1", is ignored."""
        cdef uint32_t* features
        cdef Span lemma, ending
        cdef int32_t index
        pad_with_zeros(&self.string_features, 4 * (<size_t> string_id + 1))
        features = <uint32_t*> self.string_features.data + string_id
        if features[0] == 0:
            lemma = strip_spaces(truncate_at(get_interned(&self.strings, string_id), c'#'))
            features[0] = IS_MEMOIZED | look_up_features(&self.listed_lemmas, lemma)
            for index in range(self.deponent_endings.count):
                ending = get_interned(&self.deponent_endings, index)
                if lemma.length >= ending.length and are_equal(
                        ending, Span(lemma.text + lemma.length - ending.length, ending.length)):
                    features[0] |= DEPONENT_FEATURE
        return features[0] & LEMMA_FEATURES

    cdef int32_t* get_children(self, int32_t parent) except NULL nogil:
        """Return the nearest child of a word in each role."""
        cdef WordInfo* words = self.words
        cdef LabelInfo* label
        cdef int32_t word, head, nearest, is_nearer, role
        if not self.has_children:
            for word in range(self.sentence.words.count + 1):
                memset(words[word].children, 0, sizeof(words[word].children))
            for word in range(1, self.sentence.words.count + 1):  # nearly branch-free, because roles are unpredictable
                label = self.get_label(word)
                role = min(<uint8_t> label.role, <uint8_t> ROLE_COUNT)
                if label.flags & CLITIC_LABEL and self.get_tag(word).tag_class == PRONOUN:
                    role = PRONOUN_ROLE
                head = self.sentence.words.heads[word]
                nearest = words[head].children[role]
                is_nearer = (nearest == 0) | (abs(word - head) < abs(nearest - head))
                words[head].children[role] = nearest + is_nearer * (word - nearest)
                if role == PRONOUN_ROLE and nearest:
                    words[head].children[SECOND_PRONOUN_ROLE] = nearest if is_nearer else word
            self.has_children = True
        return self.words[parent].children
