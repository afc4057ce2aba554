# Match the relations in each sentence, and aggregate pairs, lemmas, tags and labels by segment.
#
# A detailed scan also records tokens, contexts and rendered sentences. Each record has the sample level of its
# sentence, and is skipped if that is below the current minimum; see counting/sample_levels.py.

cdef enum:
    MAX_RELATIONS = 64
    MAX_LEVEL = 30

# The next three structs mirror the dtypes of counting/records.py.
cdef struct TokenRecord:
    int64_t address
    int32_t segment
    uint8_t level, padding
    uint16_t syntax
    int32_t pair, base_position, collocate_position
    int32_t base_form, collocate_form, preposition, determiner
    int32_t modifier, complement, subject, oblique, governor

cdef struct ContextRecord:
    int32_t head, dependent, segment
    uint8_t level, slot
    uint16_t padding

cdef struct SentenceRecord:
    int64_t address
    int32_t segment
    uint8_t level
    int64_t length

cdef struct RelationState:
    bint is_base_head, is_named, is_repair, includes_preposition, includes_particle, omits_function_adverbs
    int32_t window
    int32_t min_level
    int64_t token_count
    PairCounter pairs
    Vector tokens


@cython.final
cdef class Matcher(SentenceHandler):
    cdef WordDecoder decoder
    cdef SchemeConverter converter
    cdef PhraseBuilder phrases
    cdef RelationState relations[MAX_RELATIONS]
    cdef int relation_count
    cdef uint64_t conjunct_mask, window_mask, named_mask, pattern_mask, repair_mask
    cdef int32_t candidate_count
    cdef int sentence_flags  # the union of the flags of its labels
    cdef int32_t placeholder_count, punctuation_count
    cdef bint is_detailed, has_any_match, sentence_has_token, has_filter, omits_tokens
    cdef int32_t level, min_context_level, min_sentence_level
    cdef SegmentCounter lemma_counter, tag_counter, label_counter
    cdef Vector contexts, sentence_records, sentence_text, candidates, keys, filter_results
    cdef object classify_word

    def __cinit__(self, annotation, *, detailed, classify_word=None, strings=(), tags=()):
        cdef RelationState* state
        if len(annotation.relations) > MAX_RELATIONS:
            raise ValueError(f"at most {MAX_RELATIONS} relations can be matched; got {len(annotation.relations)}")
        self.decoder = WordDecoder(annotation, [*annotation.placeholders, *annotation.punctuation, *strings], tags)
        self.converter = SchemeConverter(self.decoder)
        self.phrases = PhraseBuilder(self.decoder)
        self.placeholder_count = len(annotation.placeholders)
        self.punctuation_count = len(annotation.punctuation)
        self.is_detailed = detailed
        self.classify_word = classify_word
        self.has_filter = classify_word is not None
        for relation in annotation.relations:
            state = &self.relations[self.relation_count]
            state.is_base_head = relation.is_base_head
            state.includes_preposition = relation.includes_preposition
            state.is_named = relation.is_named
            state.is_repair = relation.is_repair
            state.includes_particle = relation.includes_particle
            state.omits_function_adverbs = relation.omits_function_adverbs
            state.window = relation.window
            self.named_mask |= <uint64_t> (state.is_named and not state.is_repair) << self.relation_count
            self.pattern_mask |= <uint64_t> (not state.is_named) << self.relation_count
            self.repair_mask |= <uint64_t> state.is_repair << self.relation_count
            self.conjunct_mask |= <uint64_t> relation.includes_conjuncts << self.relation_count
            self.window_mask |= <uint64_t> (state.window > 0) << self.relation_count
            self.relation_count += 1
            initialize_interner(&state.pairs.ids, ())

    def __dealloc__(self):
        for index in range(self.relation_count):
            free_pair_counter(&self.relations[index].pairs)
            free(self.relations[index].tokens.data)
        free_counter(&self.lemma_counter)
        free_counter(&self.tag_counter)
        free_counter(&self.label_counter)
        free(self.contexts.data)
        free(self.sentence_records.data)
        free(self.sentence_text.data)
        free(self.candidates.data)
        free(self.keys.data)
        free(self.filter_results.data)

    @property
    def token_counts(self):
        return [self.relations[index].token_count for index in range(self.relation_count)]

    def set_min_levels(self, token_levels, context_level, sentence_level):
        for index in range(self.relation_count):
            self.relations[index].min_level = token_levels[index]
        self.min_context_level = context_level
        self.min_sentence_level = sentence_level

    def drain(self):
        for index in range(self.relation_count):
            flush_pairs(&self.relations[index].pairs)
        return (
            [drain_counter(&self.relations[index].pairs.counter) for index in range(self.relation_count)],
            drain_counter(&self.lemma_counter), drain_counter(&self.tag_counter), drain_counter(&self.label_counter),
            [drain_vector(&self.relations[index].tokens) for index in range(self.relation_count)],
            drain_vector(&self.contexts), drain_vector(&self.sentence_records), drain_vector(&self.sentence_text),
        )

    def finish(self):
        return (
            export_strings(&self.decoder.strings), export_strings(&self.decoder.tags),
            [drain_vector(&self.relations[index].pairs.words) for index in range(self.relation_count)],
        )

    cdef int set_words(self, const int32_t* lemmas, const int32_t* tags, int32_t count) except -1 nogil:
        cdef int32_t word
        self.decoder.reserve_words(count)
        for word in range(count):
            self.decoder.words[word + 1].lemma = lemmas[word]
            self.decoder.words[word + 1].tag = tags[word]
        return 0

    cdef int close_segment(self) except -1 nogil:
        cdef int index
        for index in range(self.relation_count):
            flush_pairs(&self.relations[index].pairs)
            close_row(&self.relations[index].pairs.counter)
        close_row(&self.lemma_counter)
        close_row(&self.tag_counter)
        return close_row(&self.label_counter)

    cdef int handle_sentence(self, Sentence* sentence) except -1 nogil:
        cdef bint counts_words = self.is_detailed and not self.has_filter
        cdef bint is_converted = False
        self.decoder.start_sentence(sentence)
        self.level = count_trailing_zeros(sentence.hash | 1 << MAX_LEVEL)
        self.sentence_has_token = False
        # Until something matches, the tags and labels are counted for the error message that lists them.
        if counts_words or not self.has_any_match:
            self.decoder.decode_words()
            self.count_annotation(sentence)
        self.find_candidates(sentence)
        # The counts of patterns and windows do not depend on the conversion, which takes longer than all else.
        if (self.is_detailed or self.named_mask) and (
                self.sentence_flags & OTHER_SCHEME_LABEL or self.converter.fixed_scheme > UD_SCHEME):
            is_converted = self.converter.convert()
        if counts_words:
            self.list_lemma_keys(sentence)
            if self.level >= self.min_context_level:
                self.record_contexts(sentence)
        if self.window_mask:
            self.decoder.decode_words()
            self.match_windows(sentence)
        if is_converted:
            # Patterns refer to the arcs as they were written. Only a parser of UD makes the errors that are repaired.
            if self.pattern_mask:
                self.match_arcs(self.converter.heads, self.converter.labels, self.pattern_mask)
            self.find_candidates(sentence)
            self.match_arcs(sentence.words.heads, sentence.words.labels, self.named_mask)
        else:
            self.match_arcs(sentence.words.heads, sentence.words.labels, ~(<uint64_t> 0))
        if counts_words:
            increment(&self.lemma_counter, <int32_t*> self.keys.data, sentence.words.count)
        if self.sentence_has_token and sentence.index.text and self.level >= self.min_sentence_level:
            self.record_sentence(sentence)
        return 0

    cdef int count_without_tokens(self, Sentence* sentence) except -1 nogil:
        self.omits_tokens = True
        self.handle_sentence(sentence)
        self.omits_tokens = False
        return 0

    cdef int count_annotation(self, Sentence* sentence) except -1 nogil:
        cdef WordInfo* words = self.decoder.words
        cdef int32_t* labels = sentence.words.labels
        cdef Py_ssize_t word
        prepare_common_keys(&self.tag_counter, self.decoder.tags.count)
        prepare_common_keys(&self.label_counter, sentence.labels.count)
        for word in range(1, sentence.words.count + 1):
            increment_common_key(&self.tag_counter, words[word].tag)
            increment_common_key(&self.label_counter, labels[word])
        return 0

    cdef int list_lemma_keys(self, Sentence* sentence) except -1 nogil:
        """Fill `keys`, and prefetch their counts, which are incremented after the sentence has been matched."""
        cdef WordInfo* words = self.decoder.words + 1
        cdef TagInfo* tags = <TagInfo*> self.decoder.tag_infos.data
        cdef int32_t* keys = <int32_t*> reserve(&self.keys, 4 * sentence.words.count)
        cdef int32_t index
        prepare_counter(&self.lemma_counter, <size_t> self.decoder.strings.count * TAG_CLASS_COUNT)
        for index in range(sentence.words.count):
            keys[index] = words[index].lemma * TAG_CLASS_COUNT + tags[words[index].tag].tag_class
            prefetch_count(&self.lemma_counter, keys[index])
        return 0

    cdef int record_contexts(self, Sentence* sentence) except -1 nogil:
        """Record the content words that share an arc or, in slot 0, are adjacent. The loop is branch-free."""
        cdef WordInfo* words = self.decoder.words
        cdef TagInfo* tags = <TagInfo*> self.decoder.tag_infos.data
        cdef LabelInfo* labels = <LabelInfo*> self.decoder.label_infos.data
        cdef ContextRecord* record = <ContextRecord*> reserve(
            &self.contexts, 2 * sentence.words.count * sizeof(ContextRecord))
        cdef int32_t word, head
        cdef uint8_t slot
        cdef bint is_content, follows_content = False
        words[0].lemma = words[0].tag = 0
        for word in range(1, sentence.words.count + 1):
            head = sentence.words.heads[word]
            slot = labels[sentence.words.labels[word]].slot
            record[0] = ContextRecord(words[head].lemma, words[word].lemma, sentence.segment_index, self.level, slot, 0)
            is_content = tags[words[word].tag].tag_class < NAME
            record += (head != 0) & is_content & (tags[words[head].tag].tag_class < NAME)
            record[0] = ContextRecord(
                words[word - 1].lemma, words[word].lemma, sentence.segment_index, self.level, 0, 0)
            record += is_content & follows_content & (head != word - 1) & (sentence.words.heads[word - 1] != word)
            follows_content = is_content
        self.contexts.size = <uint8_t*> record - self.contexts.data
        return 0

    cdef int record_sentence(self, Sentence* sentence) except -1 nogil:
        cdef size_t start = self.sentence_text.size
        cdef SentenceRecord* record = <SentenceRecord*> extend(&self.sentence_records, sizeof(SentenceRecord))
        render_sentence(sentence, &self.sentence_text)
        memset(record, 0, sizeof(SentenceRecord))
        record.address = sentence.address
        record.segment = sentence.segment_index
        record.level = self.level
        record.length = self.sentence_text.size - start
        return 0

    cdef int find_candidates(self, Sentence* sentence) except -1 nogil:
        """List the words whose label may end a pair's arc."""
        cdef LabelInfo* labels = <LabelInfo*> self.decoder.label_infos.data
        cdef int32_t* label_ids = sentence.words.labels
        cdef int32_t* candidates = <int32_t*> reserve(&self.candidates, 4 * sentence.words.count)
        cdef int32_t word, candidate_count = 0
        cdef int flags = 0
        for word in range(1, sentence.words.count + 1):
            candidates[candidate_count] = word
            candidate_count += labels[label_ids[word]].is_candidate
            flags |= labels[label_ids[word]].flags
        self.candidate_count = candidate_count
        self.sentence_flags = flags
        return 0

    cdef int match_arcs(self, const int32_t* heads, const int32_t* label_ids, uint64_t relation_mask) except -1 nogil:
        cdef LabelInfo* labels = <LabelInfo*> self.decoder.label_infos.data
        cdef int32_t index, word, head
        cdef uint64_t mask
        for index in range(self.candidate_count):
            word = (<int32_t*> self.candidates.data)[index]
            head = heads[word]
            if head == 0:
                continue
            mask = labels[label_ids[word]].relation_mask & relation_mask
            if mask:
                self.match_tags(mask, head, word)
            if labels[label_ids[word]].flags & CONJUNCT_LABEL and heads[head]:
                mask = labels[label_ids[head]].relation_mask & self.conjunct_mask & relation_mask
                if mask:
                    self.match_tags(mask, heads[head], word)
            elif labels[label_ids[word]].flags & COPULA_LABEL and self.repair_mask & relation_mask:
                self.match_tags(self.repair_mask, word, head)
        return 0

    cdef int match_windows(self, Sentence* sentence) except -1 nogil:
        cdef int32_t word, neighbor, window
        cdef int index
        for index in range(self.relation_count):
            window = self.relations[index].window
            for word in range(1, sentence.words.count + 1 if window else 0):
                if self.decoder.get_tag(word).dependent_mask >> index & 1:
                    for neighbor in range(max(word - window, 1), min(word + window, sentence.words.count) + 1):
                        if neighbor != word:
                            self.match_tags(<uint64_t> 1 << index, neighbor, word)
        return 0

    cdef inline int match_tags(self, uint64_t mask, int32_t head, int32_t dependent) except -1 nogil:
        """Count the pair in each relation of `mask` that accepts its tags."""
        cdef RelationState* state
        mask &= self.decoder.get_tag(dependent).dependent_mask
        if mask:
            mask &= self.decoder.get_tag(head).head_mask
        while mask:
            state = &self.relations[count_trailing_zeros(mask)]
            mask &= mask - 1
            if state.is_repair and not is_repair_candidate(self.decoder, head, dependent):
                continue
            if state.omits_function_adverbs and is_function_adverb(self.decoder, dependent, head):
                continue
            if state.is_base_head:
                self.count_pair(state, head, dependent)
            else:
                self.count_pair(state, dependent, head)
        return 0

    cdef inline int is_placeholder(self, int32_t word, int32_t lemma) except -1 nogil:
        """A lemma such as "?" is a placeholder unless it is also the word's form."""
        if lemma >= self.placeholder_count + self.punctuation_count:
            return False
        return lemma < self.placeholder_count or self.decoder.get_form(word) != lemma

    cdef int count_pair(self, RelationState* state, int32_t base_word, int32_t collocate_word) except -1 nogil:
        cdef Sentence* sentence = self.decoder.sentence
        cdef int32_t pair[3]
        cdef TokenRecord* token
        pair[0] = self.decoder.get_lemma(base_word)
        pair[1] = pair[2] = self.decoder.get_lemma(collocate_word)
        if state.is_repair and min(pair[0], pair[1]) < self.placeholder_count + self.punctuation_count:
            return 0
        if self.is_placeholder(base_word, pair[0]):
            record_damage(sentence, NO_LEMMA, sentence.words.lines[base_word])
            return 0
        if self.is_placeholder(collocate_word, pair[1]):
            record_damage(sentence, NO_LEMMA, sentence.words.lines[collocate_word])
            return 0
        self.has_any_match |= not state.is_repair
        if self.has_filter and not (self.classify(pair[0]) & 1 and self.classify(pair[1]) & 2):
            return 0
        if state.includes_particle and self.sentence_flags & PARTICLE_LABEL:
            pair[1] = self.phrases.append_word(pair[1], self.decoder.get_children(collocate_word)[PARTICLE_ROLE])
        if state.includes_preposition:
            pair[1] = self.phrases.append_preposition(
                pair[1], base_word, state.is_named and self.sentence_flags & FIXED_LABEL)
        state.token_count += 1
        if self.is_detailed and self.level >= state.min_level and not self.omits_tokens:
            if state.tokens.size + sizeof(TokenRecord) + MARGIN > state.tokens.capacity:
                flush_pairs(&state.pairs)  # the pending pairs point into the tokens, which are about to move
            token = <TokenRecord*> extend(&state.tokens, sizeof(TokenRecord))
            self.record_token(token, base_word, collocate_word)
            return add_pair(&state.pairs, pair, &token.pair)
        return add_pair(&state.pairs, pair, NULL)

    cdef inline int classify(self, int32_t string_id) except -1 nogil:
        """Return the memoized result of `classify_word`: bit 0 accepts a base, and bit 1 a collocate."""
        pad_with_zeros(&self.filter_results, string_id + 1)
        if self.filter_results.data[string_id] == 0:
            self.call_classify_word(string_id)
        return self.filter_results.data[string_id]

    cdef int call_classify_word(self, int32_t string_id) except -1 with gil:
        is_base, is_collocate = self.classify_word(decode_span(get_interned(&self.decoder.strings, string_id)))
        self.filter_results.data[string_id] = 4 | bool(is_base) | bool(is_collocate) << 1
        return 0

    cdef inline int32_t get_neighbor(self, int32_t word, int32_t base, int32_t collocate) except -2 nogil:
        """Return the lemma of a content word other than the pair's own; otherwise -1."""
        if word == 0 or word == base or word == collocate or self.decoder.get_tag(word).tag_class >= NAME:
            return -1
        return self.decoder.get_lemma(word)

    cdef int record_token(self, TokenRecord* token, int32_t base, int32_t collocate) except -1 nogil:
        cdef Sentence* sentence = self.decoder.sentence
        cdef int32_t* heads = sentence.words.heads
        cdef int32_t* base_children
        cdef int32_t* collocate_children
        self.decoder.prefetch_form(base)
        self.decoder.prefetch_form(collocate)
        base_children = self.decoder.get_children(base)
        collocate_children = self.decoder.get_children(collocate)
        if heads[collocate] == base and self.decoder.get_label(collocate).flags & COPULA_LABEL:
            collocate_children = base_children  # the parser attached the whole clause to the noun
        self.sentence_has_token = True
        token.address = sentence.address
        token.segment = sentence.segment_index
        token.level = self.level
        token.padding = 0
        token.syntax = describe_syntax(self.decoder, base, collocate, collocate_children)
        token.base_position = base - 1
        token.collocate_position = collocate - 1
        token.base_form = self.decoder.get_form(base)
        token.collocate_form = self.decoder.get_form(collocate)
        token.preposition = self.decoder.get_form(base_children[PREPOSITION_ROLE])
        token.determiner = self.decoder.get_form(base_children[DETERMINER_ROLE])
        token.modifier = self.get_neighbor(base_children[MODIFIER_ROLE], base, collocate)
        token.complement = self.get_neighbor(base_children[COMPLEMENT_ROLE] or base_children[CLAUSE_ROLE], base, collocate)
        token.subject = self.get_neighbor(collocate_children[SUBJECT_ROLE], base, collocate)
        token.oblique = self.get_neighbor(collocate_children[OBLIQUE_ROLE] or collocate_children[CLAUSE_ROLE], base, collocate)
        token.governor = self.get_neighbor(heads[base] if heads[collocate] == base else heads[collocate], base, collocate)
        return 0
