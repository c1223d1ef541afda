// Items nearest to $item by vector
MATCH (a:Item {id: $item})
CALL db.index.vector.queryNodes('kinpath_embeddings', $limit + 1, a.embedding) YIELD node, score
WHERE node <> a
RETURN node.id AS id, node.title AS title, score AS similarity ORDER BY similarity DESC LIMIT $limit
