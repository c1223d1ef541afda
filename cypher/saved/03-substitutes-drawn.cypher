// Draw the substitutes for $item, with their paths
// Browser starts its layout from the order of the rows, so each path is kept together.
MATCH path = ()-[s:EXPLAINS {query: $item, kind: 'substitutes'}]->()
WITH path ORDER BY s.ranks[0], s.hop RETURN path
UNION ALL
MATCH path = (:Item {id: $item})-[:SUBSTITUTE]->() RETURN path
