// Draw the recommendations for $user, with their paths
// Browser starts its layout from the order of the rows, so each path is kept together.
MATCH path = ()-[s:EXPLAINS {query: $user, kind: 'recommendations'}]->()
WITH path ORDER BY s.ranks[0], s.hop RETURN path
UNION ALL
MATCH path = (:User {id: $user})-[:RECOMMENDED]->() RETURN path
