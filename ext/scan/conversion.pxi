# Recognize the label scheme of a sentence, and convert its arcs to UD by the rules of corpus/schemes.py.
#
# A content word climbs over the function words that govern it, and takes the position of the highest. They become its
# dependents, and so do their other dependents. The work is linear in the sentence length, even if its arcs have cycles.

cdef enum:
    UD_SCHEME = 0
    MAX_SCHEMES = 8
    MAX_RULES = 64
    MAX_CLIMB = 16  # function words above one content word

cdef struct Rule:
    uint32_t tags, head_tags, features, head_features, acquired_features
    bint has_head_label
    int32_t result, sibling_result  # label ids

# What a label means in one scheme. A mask has one bit for each rule.
cdef struct SchemeLabel:
    uint64_t word_mask, head_mask
    int32_t score
    bint is_bridge

cdef struct Node:
    uint32_t tag_bit, features  # the features that the word acquired by climbing
    bint climbs, is_function_head
    int32_t member_label        # the label of a bridge's first dependent that climbs over it, or -1
    int32_t replacement         # the content word that takes this word's position; itself if there is none
    int32_t top, label          # the highest position that the word reached, and the label that it has there
    int32_t sibling             # an earlier word that climbed over the same function word, or 0
    int32_t sibling_result
    int32_t clause_verb         # the copula that the word replaced; otherwise itself


cdef inline int get_tag_index(const Node* node) noexcept nogil:
    """Return the position of a word's tag bit, and 31 for the root, which has every tag."""
    return 63 - count_leading_zeros(node.tag_bit)


@cython.final
cdef class SchemeConverter:
    cdef WordDecoder decoder
    cdef int scheme_count, scheme, fixed_scheme
    cdef bint infers_arcs
    cdef Rule rules[MAX_SCHEMES][MAX_RULES]
    cdef uint64_t function_masks[MAX_SCHEMES]  # the rules that find function heads
    # The rules that accept a word's tag, and its head's, by the index that `get_tag_index` gives.
    cdef uint64_t tag_masks[MAX_SCHEMES][32][2]
    cdef Vector scheme_labels, node_buffer, arc_buffer
    cdef Node* nodes
    cdef int32_t* heads   # the arcs of the last converted sentence as they were written
    cdef int32_t* labels

    def __cinit__(self, WordDecoder decoder not None):
        self.decoder = decoder
        self.fixed_scheme = decoder.annotation.scheme_index
        self.infers_arcs = decoder.annotation.infers_arcs

    def __dealloc__(self):
        free(self.scheme_labels.data)
        free(self.node_buffer.data)
        free(self.arc_buffer.data)

    cdef int load_rules(self) except -1:
        cdef Rule* rule
        schemes = self.decoder.annotation.describe_schemes()
        if len(schemes) > MAX_SCHEMES or any(len(rules) > MAX_RULES for _, rules in schemes):
            raise ValueError(f"at most {MAX_SCHEMES} schemes of {MAX_RULES} rules can be converted")
        for scheme, (function_rule_count, rules) in enumerate(schemes):
            self.function_masks[scheme] = (1 << function_rule_count) - 1
            for index, fields in enumerate(rules):
                for name in ("result", "sibling_result"):
                    fields[name] = intern_bytes(&self.decoder.sentence.labels, fields[name])
                rule = &self.rules[scheme][index]
                rule[0] = fields
                for tag_index in range(32):
                    tag_bits = 1 << tag_index if tag_index < 31 else -1
                    self.tag_masks[scheme][tag_index][0] |= bool(fields["tags"] & tag_bits) << index
                    self.tag_masks[scheme][tag_index][1] |= bool(fields["head_tags"] & tag_bits) << index
        self.scheme_count = len(schemes)
        return 0

    cdef int describe_new_labels(self) except -1 with gil:
        cdef Interner* labels = &self.decoder.sentence.labels
        cdef SchemeLabel info
        if self.scheme_count == 0:
            self.load_rules()
        for label in range(self.scheme_labels.size // (self.scheme_count * sizeof(SchemeLabel)), <size_t> labels.count):
            name = decode_span(get_interned(labels, label))
            for description in self.decoder.annotation.describe_label_in_schemes(name):
                info.word_mask, info.head_mask, info.score, info.is_bridge = description
                append_bytes(&self.scheme_labels, &info, sizeof(SchemeLabel))
        return self.decoder.describe_new_labels()

    cdef inline SchemeLabel* get_scheme_label(self, int32_t label, int scheme) noexcept nogil:
        return <SchemeLabel*> self.scheme_labels.data + <size_t> label * self.scheme_count + scheme

    cdef inline int get_label_flags(self, int32_t label) noexcept nogil:
        return (<LabelInfo*> self.decoder.label_infos.data)[label].flags

    cdef int recognize_scheme(self, const Words* words) noexcept nogil:
        cdef int scheme, best_scheme = UD_SCHEME
        cdef int32_t word, score, best_score = 0
        for scheme in range(self.scheme_count):
            score = 0
            for word in range(1, words.count + 1):
                score += self.get_scheme_label(words.labels[word], scheme).score
            if score > best_score:
                best_scheme = scheme
                best_score = score
        return best_scheme

    cdef int convert(self) except -1 nogil:
        """Overwrite the heads and labels of the decoder's sentence with those of UD. Returns False if it is in UD."""
        cdef Sentence* sentence = self.decoder.sentence
        cdef size_t size = 4 * (<size_t> sentence.words.count + 1)
        cdef int32_t word
        if self.scheme_labels.size < sizeof(SchemeLabel) * sentence.labels.count * max(self.scheme_count, 1):
            self.describe_new_labels()
        self.scheme = self.fixed_scheme if self.fixed_scheme >= 0 else self.recognize_scheme(&sentence.words)
        if self.scheme == UD_SCHEME:
            return False
        self.heads = <int32_t*> reserve(&self.arc_buffer, 2 * size)
        self.labels = self.heads + sentence.words.count + 1
        memcpy(self.heads, sentence.words.heads, size)
        memcpy(self.labels, sentence.words.labels, size)
        self.nodes = <Node*> reserve(&self.node_buffer, (sentence.words.count + 1) * sizeof(Node))
        self.nodes[0] = Node(~(<uint32_t> 0), 0, False, False, -1, 0, 0, 0, 0, 0, 0)
        self.labels[0] = 0
        for word in range(1, sentence.words.count + 1):
            self.nodes[word] = Node(
                self.decoder.get_tag(word).tag_bit, 0, False, False, -1, word, word, self.labels[word], 0, 0, word)
        for word in range(1, sentence.words.count + 1):
            self.climb(word, False)
        for word in range(1, sentence.words.count + 1):
            if self.nodes[word].climbs and not self.nodes[word].is_function_head:
                self.climb(word, True)
        for word in range(1, sentence.words.count + 1):
            if self.nodes[word].replacement == word:
                self.attach_word(word, &sentence.words)
        self.flatten_chains(&sentence.words)
        return True

    cdef inline int has_features(self, int32_t word, uint32_t features) except -1 nogil:
        features &= ~self.nodes[word].features
        if features & COLUMN_FEATURES and features & COLUMN_FEATURES & ~self.decoder.get_features(word):
            return False
        if features & LEMMA_FEATURES and features & LEMMA_FEATURES & ~self.decoder.get_lemma_features(word):
            return False
        return features & ~(COLUMN_FEATURES | LEMMA_FEATURES) == 0

    cdef inline int find_rule(self, uint64_t mask, int32_t label, int32_t word, int32_t head) except -2 nogil:
        """Return the index of the first rule in `mask` that accepts a word with this label under `head`, or -1."""
        cdef Rule* rule
        cdef int index
        mask &= self.get_scheme_label(label, self.scheme).word_mask
        mask &= self.get_scheme_label(self.labels[head], self.scheme).head_mask
        mask &= self.tag_masks[self.scheme][get_tag_index(self.nodes + word)][0]
        mask &= self.tag_masks[self.scheme][get_tag_index(self.nodes + head)][1]
        while mask:
            index = count_trailing_zeros(mask)
            rule = &self.rules[self.scheme][index]
            if ((label == self.labels[head] or not rule.has_head_label)
                    and self.has_features(word, rule.features) and self.has_features(head, rule.head_features)):
                return index
            mask &= mask - 1
        return -1

    cdef int climb(self, int32_t word, bint replaces) except -1 nogil:
        """Follow the function heads above a word. The first pass only marks them; in the second, it `replaces` them."""
        cdef Words* words = &self.decoder.sentence.words
        cdef Node* node = self.nodes + word
        cdef Node* head_node
        cdef Rule* rule
        cdef int32_t position = word, label = self.labels[word], head, result, previous_result = -1
        cdef int step, index
        cdef bint is_bridge
        for step in range(MAX_CLIMB):
            head = self.heads[position]
            if head == 0 or head == word:
                break
            index = self.find_rule(self.function_masks[self.scheme], label, position, head)
            if index < 0:
                break
            rule = &self.rules[self.scheme][index]
            head_node = self.nodes + head
            result = rule.result
            is_bridge = self.get_scheme_label(self.labels[head], self.scheme).is_bridge
            if self.get_label_flags(result) & FIXED_LABEL:
                # `position` is part of a function word, whose first part is `head`.
                if step == 0:
                    node.label = result
                    break
                if replaces and self.nodes[position].replacement == word:
                    words.heads[position] = head
                    words.labels[position] = result
                result = previous_result
            elif is_bridge and step == 0 and head_node.member_label < 0:
                head_node.member_label = label
            elif replaces and self.infers_arcs and self.is_shared_coordination(head, label, previous_result, result):
                break
            node.climbs = head_node.is_function_head = True
            if replaces:
                if self.get_label_flags(result) & COPULA_LABEL:
                    node.clause_verb = head
                node.features |= rule.acquired_features
                self.nodes[node.clause_verb].features |= rule.acquired_features
                if head_node.replacement == head:
                    head_node.replacement = word
                    words.heads[head] = word
                    words.labels[head] = result
                elif node.sibling == 0 and head_node.replacement != word:
                    node.sibling = head_node.replacement
                    node.sibling_result = rule.sibling_result
            position = head
            previous_result = result
            if not is_bridge:
                label = self.labels[head]
        if replaces:
            node.top = position
            node.label = label
        return 0

    cdef inline bint is_shared_coordination(
            self, int32_t head, int32_t label, int32_t inner_result, int32_t outer_result) noexcept nogil:
        """Return whether conjuncts with this label depend on the conjuncts of `head`, rather than continue them."""
        return (
            inner_result == outer_result and self.get_label_flags(outer_result) & COORDINATOR_LABEL
            and self.nodes[head].member_label >= 0 and self.nodes[head].member_label != label)

    cdef int attach_word(self, int32_t word, Words* words) except -1 nogil:
        """Give a content word its UD head and label. Those of the function words, and of earlier words, are final."""
        cdef Node* node = self.nodes + word
        cdef int32_t written_head = self.heads[node.top], head = self.nodes[written_head].replacement
        cdef int32_t label = node.label
        cdef int head_flags = self.get_label_flags(words.labels[written_head]) if head != written_head else 0
        cdef int index
        if self.get_label_flags(label) & FIXED_LABEL:
            head = written_head
        else:
            # A predicate noun stands for a clause, so the rules see its copula: it is no object, and has obliques.
            index = self.find_rule(
                ~self.function_masks[self.scheme], label, node.clause_verb,
                written_head if head_flags & COPULA_LABEL and not self.nodes[head].tag_bit & VERBAL_TAGS else head)
            if index >= 0:
                label = self.rules[self.scheme][index].result
            if head_flags & COORDINATOR_LABEL and not self.infers_arcs:
                head = written_head
            elif head_flags & COPULA_LABEL and self.get_label_flags(label) & OBJECT_LABEL and (
                    self.nodes[written_head].tag_bit != AUXILIARY_TAG):
                head = written_head
        node.label = label
        if node.sibling and self.nodes[node.sibling].top == node.top and self.nodes[node.sibling].label == label:
            head = node.sibling
            label = node.sibling_result
        words.heads[word] = head if head != word else 0
        words.labels[word] = label
        return 0

    cdef void flatten_chains(self, Words* words) noexcept nogil:
        """Attach each word in a chain of conjuncts, or of fixed words, to the first one."""
        cdef int32_t word, head
        cdef int common_flags
        for word in range(1, words.count + 1):
            head = words.heads[word]
            if head == 0 or words.heads[head] == word:
                continue
            common_flags = self.get_label_flags(words.labels[word]) & self.get_label_flags(words.labels[head])
            if common_flags & (CONJUNCT_LABEL | FIXED_LABEL):
                words.heads[word] = words.heads[head]
