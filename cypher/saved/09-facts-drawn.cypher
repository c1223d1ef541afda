// Draw what the data states about $item
MATCH path = (:Item {id: $item})-[:!SUBSTITUTE&!COMPLEMENT&!EXPLAINS&!SIMILAR_TEXT&!CO_CHOSEN]->()
RETURN path
