"""The loops over edges. Each treats one query at a time, in order of arrival, so row numbers decide nothing.

A batch of ragged lists is held as `bounds` (lists + 1,) into flat arrays. A move is a run of `size` edges from `start`.
"""

import numpy as np

from kinpath.core.arrays import Floats, Ints, Mask, compiled


@compiled
def moves(
    nodes: Ints, open_slots: Mask, cap: int, starts: Ints, degrees: Ints, weight: Floats
) -> tuple[Ints, Ints, Ints, Ints, Floats, Mask]:
    """The groups that can be walked from these nodes, as (row of nodes, slot, start, size, weight of the whole group),
    and the (nodes, slots) that cannot. A capped group's weight is estimated from the part that is walked."""
    closed = np.ones((len(nodes), len(open_slots)), np.bool_)
    found, total, made = np.empty((4, closed.size), np.int64), np.empty(closed.size, np.float32), 0
    for row, node in enumerate(nodes):
        for slot in range(len(open_slots)):
            first, size = starts[node, slot], min(degrees[node, slot], cap)
            if size and open_slots[slot] and weight[first] > 0:
                even = weight[first] == weight[first + size - 1]
                total[made] = (weight[first] if even else weight[first : first + size].mean()) * degrees[node, slot]
                found[0, made], found[1, made], found[2, made], found[3, made] = row, slot, first, size
                closed[row, slot] = False
                made += 1
    return found[0, :made], found[1, :made], found[2, :made], found[3, :made], total[:made], closed


@compiled
def allotted(bounds: Ints, flow: Floats, size: Ints, edges: int) -> Ints:
    """Share out each query's `edges` among its moves in proportion to their flows, with no move beyond its size."""
    given = size.copy()
    for query in range(len(bounds) - 1):
        own, per_flow = range(bounds[query], bounds[query + 1]), 0.0
        if size[bounds[query] : bounds[query + 1]].sum() > edges:
            for _ in range(4):  # what the full moves leave goes to the others
                left, unmet = edges, 1e-30
                for move in own:
                    is_full = flow[move] * per_flow >= size[move]
                    left -= size[move] * is_full
                    unmet += flow[move] * (not is_full)
                per_flow = left / unmet
            for move in own:
                given[move] = min(size[move], flow[move] * per_flow)
    return given


@compiled
def spread(
    bounds: Ints, start: Ints, size: Ints, flow: Floats, to: Ints, weight: Floats, nodes: int
) -> tuple[Ints, Ints, Floats]:
    """Send flow x weight along every edge, and add up what arrives at each node. Returns (bounds, node, mass)."""
    room = size.sum() + 1
    ends, node, mass = np.zeros(len(bounds), np.int64), np.empty(room, np.int32), np.empty(room, np.float32)
    arrived, made = np.zeros(nodes, np.float32), 0
    for query in range(len(bounds) - 1):
        for move in range(bounds[query], bounds[query + 1]):
            for edge in range(np.uint64(start[move]), np.uint64(start[move] + size[move])):
                target, amount = np.uint32(to[edge]), flow[move] * weight[edge]
                node[np.uint64(made)] = target
                made += (arrived[target] == 0) & (amount > 0)
                arrived[target] += amount
        for row in range(ends[query], made):
            mass[row], arrived[np.uint32(node[row])] = arrived[np.uint32(node[row])], 0
        ends[query + 1] = made
    return ends, node[:made], mass[:made]


@compiled
def heaviest(
    bounds: Ints, node: Ints, mass: Floats, count: int, barred_bounds: Ints, barred: Ints, nodes: int
) -> tuple[Ints, Ints]:
    """Each query's `count` heaviest nodes that have mass and are not barred for it. Returns (bounds, node)."""
    ends, kept, made = np.zeros(len(bounds), np.int64), np.empty((len(bounds) - 1) * count, np.int32), 0
    is_barred, bits = np.zeros(nodes, np.bool_), mass.view(np.uint32)
    rows, tally = np.empty(np.diff(bounds).max(), np.int64), np.zeros(2048, np.int32)
    for query in range(len(bounds) - 1):
        own = barred[barred_bounds[query] : barred_bounds[query + 1]]
        is_barred[own], tally[:], found = True, 0, 0
        for row in range(bounds[query], bounds[query + 1]):
            if mass[row] > 0 and not is_barred[np.uint32(node[row])]:
                rows[found] = row
                found += 1
                tally[bits[row] >> 20] += 1  # positive floats sort as their bits do
        is_barred[own] = False
        floor, above = 2047, 0
        while floor > 0 and above + tally[floor] < count:
            above += tally[floor]
            floor -= 1
        tied = 0
        for row in rows[:found]:
            if bits[row] >> 20 > floor:
                kept[made] = node[row]
                made += 1
            elif bits[row] >> 20 == floor:
                rows[tied] = row
                tied += 1
        for place in np.argsort(-mass[rows[:tied]], kind="mergesort")[: count - above]:
            kept[made] = node[rows[place]]
            made += 1
        ends[query + 1] = made
    return ends, kept[:made]


@compiled
def edges_into(
    wanted_bounds: Ints, wanted: Ints, bounds: Ints, start: Ints, size: Ints, to: Ints, weight: Floats, nodes: int
) -> tuple[Ints, Ints, Floats]:
    """Each move's edges that end at one of its query's wanted nodes, as (bounds by move, row of wanted, weight)."""
    room = size.sum() + 1
    ends, rows, weights = np.zeros(len(start) + 1, np.int32), np.empty(room, np.int32), np.empty(room, np.float32)
    row_of, made = np.zeros(nodes, np.int32), np.uint64(0)
    for query in range(len(bounds) - 1):
        for row in range(wanted_bounds[query], wanted_bounds[query + 1]):
            row_of[wanted[row]] = row + 1
        for move in range(bounds[query], bounds[query + 1]):
            for edge in range(np.uint64(start[move]), np.uint64(start[move] + size[move])):
                row = row_of[np.uint32(to[edge])]
                rows[made], weights[made] = row - 1, weight[edge]
                made += np.uint64(row > 0)
            ends[move + 1] = made
        row_of[wanted[wanted_bounds[query] : wanted_bounds[query + 1]]] = 0
    return ends, rows[:made], weights[:made]


@compiled
def transposed(bounds: Ints, column: Ints, weight: Floats, columns: int) -> tuple[Ints, Ints, Floats]:
    ends = np.zeros(columns + 2, np.int32)
    for target in column:
        ends[np.uint32(target + 2)] += 1
    ends = np.cumsum(ends).astype(np.int32)
    rows, weights = np.empty_like(column), np.empty_like(weight)
    for row in range(len(bounds) - 1):
        for entry in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
            target = np.uint32(column[entry] + 1)
            place = np.uint32(ends[target])
            rows[place], weights[place] = row, weight[entry]
            ends[target] += 1
    return ends[:-1], rows, weights


@compiled
def mean_texts(bounds: Ints, node: Ints, count: Ints, texts: Ints, scale: int) -> Ints:
    """The direction of each list's weighted mean text vector, scaled like the vectors themselves."""
    profile = np.empty((len(bounds) - 1, texts.shape[1]), np.int8)
    for query in range(len(profile)):
        total = np.zeros(texts.shape[1], np.int64)
        for row in range(bounds[query], bounds[query + 1]):
            for column in range(len(total)):
                total[column] += count[row] * texts[node[row], column]
        length = np.sqrt((total.astype(np.float64) ** 2).sum())
        profile[query] = np.clip(np.rint(total * (scale / max(length, 1))), -127, 127)
    return profile


@compiled
def text_products(profile: Ints, bounds: Ints, node: Ints, texts: Ints) -> Floats:
    product = np.empty(len(node), np.float32)
    for query in range(len(profile)):
        for row in range(bounds[query], bounds[query + 1]):
            left, right, total = profile[query], texts[node[row]], np.int32(0)
            for column in range(len(left)):
                total = np.int32(total + np.int32(left[column]) * np.int32(right[column]))
            product[row] = total
    return product


@compiled
def vector_products(centre: Floats, bounds: Ints, node: Ints, vectors: Floats) -> Floats:
    product = np.empty(len(node), np.float32)
    for query in range(len(centre)):
        for row in range(bounds[query], bounds[query + 1]):
            product[row] = np.dot(centre[query], vectors[node[row]])
    return product


@compiled
def closest_own(own_bounds: Ints, own: Ints, bounds: Ints, node: Ints, vectors: Floats) -> Floats:
    """(nodes, 2): each node's largest cosine with one of its query's own items, and the mean of their fourth powers."""
    found = np.zeros((len(node), 2), np.float32)
    for query in range(len(bounds) - 1):
        first, last = bounds[query], bounds[query + 1]
        across, cosine = np.empty((vectors.shape[1] - 1, last - first), np.float32), np.empty(last - first, np.float32)
        for row in range(len(cosine)):
            for column in range(len(across)):
                across[column, row] = vectors[node[first + row], column]
        for item in own[own_bounds[query] : own_bounds[query + 1]]:
            cosine[:] = 0
            for column in range(len(across)):
                value, values = vectors[item, column], across[column]
                for row in range(len(cosine)):
                    cosine[row] += value * values[row]
            for row in range(len(cosine)):
                found[first + row, 0] = max(found[first + row, 0], cosine[row])
                found[first + row, 1] += max(cosine[row], 0) ** 4 / (own_bounds[query + 1] - own_bounds[query])
    return found


@compiled
def tastes(
    own_bounds: Ints, own: Ints, bounds: Ints, wanted: Ints, starts: Ints, value: Ints, usual: Floats, role: Ints
) -> Floats:
    """(wanted, roles): by how much more than usual a query's own items have each wanted item's attribute values.

    own and wanted are rows of `starts`, or -1. usual, role (values,): the share of choices that have it, and its role.
    """
    found, held = np.zeros((len(wanted), role[-1] + 1), np.float32), np.zeros(len(usual), np.float32)
    for query in range(len(bounds) - 1):
        rows = own[own_bounds[query] : own_bounds[query + 1]]
        for row in rows:
            for entry in range(starts[max(row, 0)], starts[row + 1]):
                held[value[entry]] += 1
        for at in range(bounds[query], bounds[query + 1]):
            for entry in range(starts[max(wanted[at], 0)], starts[wanted[at] + 1]):
                shared = value[entry]
                found[at, role[shared]] += np.log(1 + held[shared] / (usual[shared] * len(rows) + 0.5))
        for row in rows:
            for entry in range(starts[max(row, 0)], starts[row + 1]):
                held[value[entry]] = 0
    return found


@compiled
def row_sums(
    bounds: Ints,
    rows: Ints,
    weights: Floats,
    wanted_bounds: Ints,
    wanted: Ints,
    starts: Ints,
    other: Ints,
    values: Floats,
) -> Floats:
    """Weighted sums of each query's rows of a square sparse table, at its wanted items. -1 is a row or item of zeros.

    weights (rows, ways), values (pairs, columns) -> (wanted, ways * columns).
    """
    ways, columns = weights.shape[1], values.shape[1]
    sums, place = np.zeros((len(wanted) + 1, ways * columns), np.float32), np.zeros(len(starts), np.uint32)
    for query in range(len(bounds) - 1):
        for at in range(wanted_bounds[query], wanted_bounds[query + 1]):
            place[wanted[at]] = at + 1
        for own in range(bounds[query], bounds[query + 1]):
            for entry in range(np.uint64(starts[max(rows[own], 0)]), np.uint64(starts[rows[own] + 1])):
                found = place[np.uint32(other[entry])]
                if found:
                    for way in range(ways):
                        for column in range(columns):
                            sums[found, way * columns + column] += weights[own, way] * values[entry, column]
        place[wanted[wanted_bounds[query] : wanted_bounds[query + 1]]] = 0
    return sums[1:]


@compiled
def largest_inflows(
    rows: Ints, node: Ints, bounds: Ints, move: Ints, weight: Floats, flow: Floats, at: Ints, path: Ints, count: int
) -> tuple[Ints, Floats]:
    """For each row, the `count` moves that bring it most, and how much. A move whose path has the node is no use.

    flow, at (moves,): what each move brings along its best path, and the row of that path in `path` (frontier, hops).
    """
    best, amounts = np.zeros((len(rows), count), np.int64), np.zeros((len(rows), count), np.float32)
    for place, row in enumerate(rows):
        for entry in range(bounds[row], bounds[row + 1]):
            amount = flow[move[entry]] * weight[entry]
            if amount > amounts[place, -1] and node[row] not in path[at[move[entry]]]:
                rank = count - 1
                while rank and amounts[place, rank - 1] < amount:
                    best[place, rank], amounts[place, rank] = best[place, rank - 1], amounts[place, rank - 1]
                    rank -= 1
                best[place, rank], amounts[place, rank] = move[entry], amount
    return best, amounts
