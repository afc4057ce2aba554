"""Weighted edit distance from historical spellings to the words of a trie. See _edit_search.pyi for the interface."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

import numpy as np

cdef enum:
    SYMBOLS = 96
    SINGLE_EDITS = SYMBOLS * SYMBOLS
    EDIT_LENGTH = 4
    WORD_LENGTH = 40
    EDITS_PER_WORD = 8
    MATCHES_PER_POSITION = 128
    SPLIT_EDIT = 0
    BEFORE_WORD = 1
    BEFORE_CLITIC = 2

SYMBOL_COUNT = SYMBOLS
MAX_EDIT_LENGTH = EDIT_LENGTH
MAX_WORD_LENGTH = WORD_LENGTH
MAX_EDIT_COUNT = EDITS_PER_WORD
MAY_PRECEDE_WORD = BEFORE_WORD
MAY_PRECEDE_CLITIC = BEFORE_CLITIC


cdef struct Node:
    int32_t first_child  # the children end at the next node's first_child
    int32_t word  # -1 if no word ends here
    float min_cost  # of the words in the subtree
    uint8_t symbol


cdef struct Match:  # a multi-character edit whose historical side occurs at a position
    int32_t edit
    int32_t length
    uint32_t modern
    float cost


cdef struct Path:
    int32_t edit_count
    int32_t edits[EDITS_PER_WORD]
    int32_t positions[EDITS_PER_WORD]


cdef struct Query:
    const float* left_costs
    const float* right_costs
    Py_ssize_t edit_total
    const uint8_t* symbols  # symbols[-1] and symbols[length] are 0
    int32_t length
    int32_t match_counts[WORD_LENGTH + 1]
    Match matches[WORD_LENGTH + 1][MATCHES_PER_POSITION]


cdef struct Candidate:
    int32_t word
    int32_t second_word
    float channel_cost
    float total_cost
    Path path


cdef struct Search:
    Query* query
    const Node* nodes
    const float* word_costs
    const uint8_t* word_flags
    int32_t clitic_root
    float beam
    float max_channel_cost
    float bound
    int32_t visits_left  # bounds the time for any word and any costs
    int32_t first_word  # -1 until the path has passed the end of a word
    Path path
    Candidate* candidates
    int32_t candidate_count
    int32_t capacity


cdef class Trie:
    cdef uint8_t[::1] buffer
    cdef const float[::1] word_costs
    cdef const uint8_t[::1] word_flags
    cdef int32_t clitic_root

    def __init__(self, const uint8_t[::1] symbols, const int64_t[::1] starts, const float[::1] word_costs,
                 const uint8_t[::1] word_flags, Py_ssize_t clitic_count):
        cdef Py_ssize_t word_count = word_costs.shape[0], node_count = 2, index, child, word, group_start, depth
        cdef int32_t[:, ::1] ranges = np.empty((symbols.shape[0] + 3, 3), np.int32)  # first word, end, depth
        cdef uint8_t[::1] buffer = np.empty((symbols.shape[0] + 3) * sizeof(Node), np.uint8)
        cdef Node* nodes = <Node*> &buffer[0]
        cdef uint8_t symbol
        with nogil:
            ranges[0, 0], ranges[0, 1], ranges[0, 2] = 0, word_count - clitic_count, 0
            ranges[1, 0], ranges[1, 1], ranges[1, 2] = word_count - clitic_count, word_count, 0
            index = 0
            while index < node_count:  # breadth first, so that siblings are adjacent
                word = ranges[index, 0]
                depth = ranges[index, 2]
                nodes[index].first_child = node_count
                nodes[index].word = -1
                if word < ranges[index, 1] and symbols[starts[word] + depth] == 0:
                    nodes[index].word = word
                    word += 1
                while word < ranges[index, 1]:
                    group_start = word
                    symbol = symbols[starts[word] + depth]
                    while word < ranges[index, 1] and symbols[starts[word] + depth] == symbol:
                        word += 1
                    if symbol:
                        nodes[node_count].symbol = symbol
                        ranges[node_count, 0], ranges[node_count, 1] = group_start, word
                        ranges[node_count, 2] = depth + 1
                        node_count += 1
                index += 1
            nodes[node_count].first_child = node_count
            for index in range(node_count - 1, -1, -1):
                nodes[index].min_cost = word_costs[nodes[index].word] if nodes[index].word >= 0 else INFINITY
                for child in range(nodes[index].first_child, nodes[index + 1].first_child):
                    nodes[index].min_cost = min(nodes[index].min_cost, nodes[child].min_cost)
        self.buffer = buffer[: (node_count + 1) * sizeof(Node)].copy()
        self.word_costs = word_costs
        self.word_flags = word_flags
        self.clitic_root = 1


cdef class EditCosts:
    cdef const float[:, ::1] left_costs
    cdef const float[:, ::1] right_costs
    cdef const uint32_t[::1] historical
    cdef const uint32_t[::1] modern

    def __init__(self, const float[:, ::1] left_costs, const float[:, ::1] right_costs,
                 const uint32_t[::1] historical, const uint32_t[::1] modern):
        self.left_costs = left_costs
        self.right_costs = right_costs
        self.historical = historical
        self.modern = modern

    cdef void prepare_query(self, Query* query, const uint8_t* symbols) noexcept nogil:
        """Measure the word, and list the multi-character edits that apply at each of its positions."""
        cdef Py_ssize_t position, length, low, high, middle, edit_total = self.historical.shape[0]
        cdef uint32_t key
        cdef Match* match
        query.left_costs = &self.left_costs[0, 0]
        query.right_costs = &self.right_costs[0, 0]
        query.edit_total = edit_total
        query.symbols = symbols
        query.length = 0
        while symbols[query.length] and query.length < WORD_LENGTH:
            query.length += 1
        for position in range(query.length + 1):
            query.match_counts[position] = 0
            key = 0
            for length in range(min(<Py_ssize_t> EDIT_LENGTH, query.length - position) + 1):
                if length:
                    key |= <uint32_t> symbols[position + length - 1] << 8 * (length - 1)
                low = SINGLE_EDITS
                high = edit_total
                while low < high:
                    middle = (low + high) // 2
                    if self.historical[middle] < key:
                        low = middle + 1
                    else:
                        high = middle
                while (low < edit_total and self.historical[low] == key
                       and query.match_counts[position] < MATCHES_PER_POSITION):
                    match = &query.matches[position][query.match_counts[position]]
                    match[0] = Match(low, length, self.modern[low], get_edit_cost(query, low, position, length))
                    query.match_counts[position] += 1
                    low += 1


cdef inline float get_edit_cost(const Query* query, Py_ssize_t edit, Py_ssize_t position,
                                Py_ssize_t length) noexcept nogil:
    cdef float cost = (query.left_costs[query.symbols[position - 1] * query.edit_total + edit]
                       + query.right_costs[query.symbols[position + length] * query.edit_total + edit])
    return cost if cost > 0 else 0


cdef inline int32_t follow_symbols(const Node* nodes, int32_t node, uint32_t packed_symbols) noexcept nogil:
    """Return the descendant that the symbols lead to, or -1."""
    cdef int32_t child, stop
    while packed_symbols:
        child = nodes[node].first_child
        stop = nodes[node + 1].first_child
        while child < stop and nodes[child].symbol != packed_symbols & 0xFF:
            child += 1
        if child == stop:
            return -1
        node = child
        packed_symbols >>= 8
    return node


cdef void add_candidate(Search* search, int32_t word, float channel_cost, float total_cost) noexcept nogil:
    """Keep the cheapest path to each of the `capacity` cheapest candidates, in order of total cost."""
    cdef Candidate candidate = Candidate(word, -1, channel_cost, total_cost, search.path)
    cdef int32_t index = 0
    if search.first_word >= 0:
        candidate.word = search.first_word
        candidate.second_word = word
    while index < search.candidate_count and (search.candidates[index].word != candidate.word
                                              or search.candidates[index].second_word != candidate.second_word):
        index += 1
    if index == search.capacity:
        index -= 1
    if index == search.candidate_count:
        search.candidate_count += 1
    elif search.candidates[index].total_cost <= total_cost:
        return
    while index and search.candidates[index - 1].total_cost > total_cost:
        search.candidates[index] = search.candidates[index - 1]
        index -= 1
    search.candidates[index] = candidate
    search.bound = min(search.bound, total_cost + search.beam)
    if search.candidate_count == search.capacity:
        search.bound = min(search.bound, search.candidates[search.capacity - 1].total_cost)


cdef inline void try_edit(Search* search, int32_t node, int32_t position, int32_t length, int32_t edit,
                          float channel_cost, float prior_cost) noexcept nogil:
    # Deletions in a row would each count the same context, so they need a multi-character edit.
    if not length and search.path.edit_count and search.path.positions[search.path.edit_count - 1] == position:
        return
    if channel_cost >= search.max_channel_cost:
        return
    if channel_cost + prior_cost + search.nodes[node].min_cost < search.bound:
        search.path.edits[search.path.edit_count] = edit
        search.path.positions[search.path.edit_count] = position
        search.path.edit_count += 1
        visit_node(search, node, position + length, channel_cost, prior_cost)
        search.path.edit_count -= 1


cdef void visit_node(Search* search, int32_t node, int32_t position, float channel_cost,
                     float prior_cost) noexcept nogil:
    """Depth-first branch and bound. `prior_cost` is that of a completed first word."""
    cdef const Query* query = search.query
    cdef const Node* nodes = search.nodes
    cdef int32_t word = nodes[node].word, symbol = query.symbols[position], child, edit, index
    cdef bint is_at_end = position == query.length
    cdef float cost
    cdef const Match* match
    if channel_cost + prior_cost + nodes[node].min_cost >= search.bound or not search.visits_left:
        return
    search.visits_left -= 1
    if not is_at_end:
        child = follow_symbols(nodes, node, symbol)
        if child >= 0:
            visit_node(search, child, position + 1, channel_cost, prior_cost)
    elif word >= 0 and channel_cost + prior_cost + search.word_costs[word] < search.bound:
        add_candidate(search, word, channel_cost, channel_cost + prior_cost + search.word_costs[word])
    if word >= 0 and search.first_word < 0 and position and not is_at_end:
        search.first_word = word
        if search.word_flags[word] & BEFORE_CLITIC:
            visit_node(search, search.clitic_root, position, channel_cost, search.word_costs[word])
        if search.word_flags[word] & BEFORE_WORD and search.path.edit_count < EDITS_PER_WORD:
            cost = channel_cost + get_edit_cost(query, SPLIT_EDIT, position, 0)
            try_edit(search, 0, position, 0, SPLIT_EDIT, cost, search.word_costs[word])
        search.first_word = -1
    if search.path.edit_count == EDITS_PER_WORD:
        return
    for index in range(query.match_counts[position]):
        match = &query.matches[position][index]
        cost = channel_cost + match.cost
        if cost < search.max_channel_cost and cost + prior_cost + nodes[node].min_cost < search.bound:
            child = follow_symbols(nodes, node, match.modern)
            if child >= 0:
                try_edit(search, child, position, match.length, match.edit, cost, prior_cost)
    if not is_at_end:
        edit = symbol * SYMBOLS
        try_edit(search, node, position, 1, edit, channel_cost + get_edit_cost(query, edit, position, 1), prior_cost)
    for child in range(nodes[node].first_child, nodes[node + 1].first_child):
        if channel_cost + prior_cost + nodes[child].min_cost >= search.bound:
            continue
        if not is_at_end and nodes[child].symbol != symbol:
            edit = symbol * SYMBOLS + nodes[child].symbol
            cost = channel_cost + get_edit_cost(query, edit, position, 1)
            try_edit(search, child, position, 1, edit, cost, prior_cost)
        edit = nodes[child].symbol
        try_edit(search, child, position, 0, edit, channel_cost + get_edit_cost(query, edit, position, 0), prior_cost)


cdef inline void store_path(const Path* path, int32_t* edits, int32_t* positions) noexcept nogil:
    cdef Py_ssize_t index
    for index in range(path.edit_count):
        edits[index] = path.edits[index]
        positions[index] = path.positions[index]


def search_trie(Trie trie, EditCosts costs, const uint8_t[::1] symbols, const int64_t[::1] starts,
                const float[::1] bounds, const float[::1] max_channel_costs, float beam, int32_t capacity,
                int32_t max_visit_count):
    cdef Py_ssize_t query_count = starts.shape[0], query_index, index, row = 0
    cdef int32_t[:, ::1] words = np.empty((query_count * capacity, 3), np.int32)
    cdef float[::1] channel_costs = np.empty(query_count * capacity, np.float32)
    cdef int32_t[:, ::1] edits = np.full((query_count * capacity, EDITS_PER_WORD), -1, np.int32)
    cdef int32_t[:, ::1] positions = np.zeros((query_count * capacity, EDITS_PER_WORD), np.int32)
    cdef uint8_t[::1] query_buffer = np.empty(sizeof(Query), np.uint8)
    cdef uint8_t[::1] candidate_buffer = np.empty(capacity * sizeof(Candidate), np.uint8)
    cdef Search search
    cdef const Candidate* candidate
    search.query = <Query*> &query_buffer[0]
    search.candidates = <Candidate*> &candidate_buffer[0]
    search.capacity = capacity
    search.nodes = <const Node*> &trie.buffer[0]
    search.word_costs = &trie.word_costs[0]
    search.word_flags = &trie.word_flags[0]
    search.clitic_root = trie.clitic_root
    search.beam = beam
    search.first_word = -1
    search.path.edit_count = 0
    with nogil:
        for query_index in range(query_count):
            costs.prepare_query(search.query, &symbols[starts[query_index]])
            search.bound = bounds[query_index]
            search.max_channel_cost = max_channel_costs[query_index]
            search.candidate_count = 0
            search.visits_left = max_visit_count
            visit_node(&search, 0, 0, 0, 0)
            for index in range(search.candidate_count):
                candidate = &search.candidates[index]
                if candidate.total_cost <= search.candidates[0].total_cost + beam:
                    words[row, 0], words[row, 1], words[row, 2] = query_index, candidate.word, candidate.second_word
                    channel_costs[row] = candidate.channel_cost
                    store_path(&candidate.path, &edits[row, 0], &positions[row, 0])
                    row += 1
    return np.array(words[:row]), np.array(channel_costs[:row]), np.array(edits[:row]), np.array(positions[:row])


cdef struct Cell:  # the last step of the cheapest alignment of two prefixes
    float cost
    int32_t edit  # -1 for a copied symbol
    int32_t historical_length
    int32_t modern_length


cdef inline void relax_cell(Cell* cells, Py_ssize_t index, int32_t edit, int32_t historical_length,
                            int32_t modern_length, float cost) noexcept nogil:
    cdef Cell* target = &cells[index + historical_length * (WORD_LENGTH + 1) + modern_length]
    if cells[index].cost + cost < target.cost:
        target[0] = Cell(cells[index].cost + cost, edit, historical_length, modern_length)


cdef inline int32_t match_symbols(const uint8_t* symbols, uint32_t packed_symbols) noexcept nogil:
    """Return the number of packed symbols if `symbols` starts with them, and otherwise -1."""
    cdef int32_t length = 0
    while packed_symbols:
        if symbols[length] != packed_symbols & 0xFF:
            return -1
        length += 1
        packed_symbols >>= 8
    return length


cdef float align_word(const Query* query, const uint8_t* modern, Cell* cells, Path* path) noexcept nogil:
    """Fill `path` in reverse order, and return its cost. The cost is infinite if it has too many edits."""
    cdef Py_ssize_t position, offset, index, match_index, modern_length = 0
    cdef int32_t symbol, edit, length
    cdef const Match* match
    cdef float cost
    while modern[modern_length] and modern_length < WORD_LENGTH:
        modern_length += 1
    for index in range((query.length + 1) * (WORD_LENGTH + 1)):
        cells[index].cost = INFINITY
    cells[0].cost = 0
    for position in range(query.length + 1):
        symbol = query.symbols[position]
        for offset in range(modern_length + 1):
            index = position * (WORD_LENGTH + 1) + offset
            if position < query.length:
                relax_cell(cells, index, symbol * SYMBOLS, 1, 0, get_edit_cost(query, symbol * SYMBOLS, position, 1))
            if offset < modern_length:
                relax_cell(cells, index, modern[offset], 0, 1, get_edit_cost(query, modern[offset], position, 0))
            if position < query.length and offset < modern_length:
                edit = symbol * SYMBOLS + modern[offset]
                if symbol == modern[offset]:
                    relax_cell(cells, index, -1, 1, 1, 0)
                else:
                    relax_cell(cells, index, edit, 1, 1, get_edit_cost(query, edit, position, 1))
            for match_index in range(query.match_counts[position]):
                match = &query.matches[position][match_index]
                length = match_symbols(modern + offset, match.modern)
                if 0 <= length <= modern_length - offset:
                    relax_cell(cells, index, match.edit, match.length, length, match.cost)
    index = query.length * (WORD_LENGTH + 1) + modern_length
    cost = cells[index].cost
    path.edit_count = 0
    while index and cost < INFINITY:
        edit = cells[index].edit
        index -= cells[index].historical_length * (WORD_LENGTH + 1) + cells[index].modern_length
        if edit >= 0:
            if path.edit_count == EDITS_PER_WORD:
                return INFINITY
            path.edits[path.edit_count] = edit
            path.positions[path.edit_count] = index // (WORD_LENGTH + 1)
            path.edit_count += 1
    return cost


def align_words(EditCosts costs, const uint8_t[::1] symbols, const int64_t[::1] historical_starts,
                const int64_t[::1] modern_starts):
    cdef Py_ssize_t pair_count = historical_starts.shape[0], row, index
    cdef float[::1] channel_costs = np.empty(pair_count, np.float32)
    cdef int32_t[:, ::1] edits = np.full((pair_count, EDITS_PER_WORD), -1, np.int32)
    cdef int32_t[:, ::1] positions = np.zeros((pair_count, EDITS_PER_WORD), np.int32)
    cdef uint8_t[::1] query_buffer = np.empty(sizeof(Query), np.uint8)
    cdef uint8_t[::1] cell_buffer = np.empty((WORD_LENGTH + 1) * (WORD_LENGTH + 1) * sizeof(Cell), np.uint8)
    cdef Query* query = <Query*> &query_buffer[0]
    cdef Path path
    with nogil:
        for row in range(pair_count):
            costs.prepare_query(query, &symbols[historical_starts[row]])
            channel_costs[row] = align_word(query, &symbols[modern_starts[row]], <Cell*> &cell_buffer[0], &path)
            if channel_costs[row] < INFINITY:
                for index in range(path.edit_count):
                    edits[row, index] = path.edits[path.edit_count - 1 - index]
                    positions[row, index] = path.positions[path.edit_count - 1 - index]
    return np.asarray(channel_costs), np.asarray(edits), np.asarray(positions)
