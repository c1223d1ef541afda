// Draw the substitutes for $item, with their paths
MATCH path = (:Item {id: $item})-[:SUBSTITUTE]->() RETURN path
UNION ALL
MATCH path = ()-[:EXPLAINS {query: $item, kind: 'substitutes'}]->() RETURN path
