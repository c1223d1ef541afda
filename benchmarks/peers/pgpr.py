"""Runs in the peers' environment, on the files in FOLDER: one epoch of hopwise's PGPR, then its answers, timed."""

import json
import sys
import time
from pathlib import Path

import torch
from hopwise.config import Config
from hopwise.data import Interaction, create_dataset, data_preparation
from hopwise.utils import get_model, get_trainer, init_seed

BATCH = 512
CHOSE = "[UI-Relation]"

folder = Path(sys.argv[1])
job = json.loads((folder / "job.json").read_text())
columns = {
    "inter": ["user_id", "item_id"],
    "kg": ["head_id", "relation_id", "tail_id"],
    "link": ["item_id", "entity_id"],
}
columns |= {f"{of}emb": [f"{of}_embedding_id", f"{of}_embedding"] for of in ("user", "entity", "relation")}
patterns = [[[None, "user"], [CHOSE, "entity"], [via, "entity"], [via, "entity"]] for via in (CHOSE, *job["relations"])]
settings = {"data_path": str(folder), "load_col": columns, "path_constraint": patterns, "epochs": 1, "use_gpu": False}
settings["eval_args"] = {"split": {"RS": [0.98, 0.01, 0.01]}, "group_by": "user", "order": "RO", "mode": "full"}
config = Config(model="PGPR", dataset="graph", config_dict=settings)
init_seed(0, True)
training, _, _ = data_preparation(config, create_dataset(config))
model = get_model("PGPR")(config, training.dataset)
get_trainer(config["MODEL_TYPE"], "PGPR")(config, model).fit(training, None, saved=False, show_progress=False)

known = training.dataset.inter_feat["user_id"].unique()
users = known[torch.randperm(len(known))[: job["users"]]]
model.eval()
began = time.perf_counter()
with torch.no_grad():
    answers = sum(len(model.explain(Interaction({"user_id": part}))[1]) for part in users.split(BATCH))
result = {"seconds": time.perf_counter() - began, "users": len(users), "answers": answers}
(folder / "result.json").write_text(json.dumps(result))
