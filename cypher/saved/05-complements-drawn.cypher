// Draw the complements for $item, with their paths
MATCH path = (:Item {id: $item})-[:COMPLEMENT]->() RETURN path
UNION ALL
MATCH path = ()-[:EXPLAINS {query: $item, kind: 'complements'}]->() RETURN path
