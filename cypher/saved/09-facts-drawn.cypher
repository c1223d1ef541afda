// Draw what the data states about $item
MATCH path = (:Item {id: $item})-[fact:!SUBSTITUTE&!COMPLEMENT&!EXPLAINS]->()
WHERE fact.weight IS NULL
RETURN path
