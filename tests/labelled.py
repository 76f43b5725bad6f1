"""Small labelled sets, with outcomes that can be counted by hand."""

from stand_in import chat

PRODUCTS = [f"{colour}{thing}" for colour in ("amber", "blue", "coral", "dusk") for thing in ("box", "cam", "hub")]
DOCUMENTS = [{"id": name, "text": f"{name} warranty lasts years"} for name in PRODUCTS]
DOCUMENTS += [{"id": f"other{n}", "text": "warranty"} for n in range(6)] + [{"id": "parking", "text": "parking fees"}]


def follow_up(name):
    return {
        "id": name,
        "kind": "pronoun",
        "history": chat(f"Tell me about {name}", "It is new."),
        "query": "What is its warranty?",
        "rewrite": f"What is the {name} warranty?",
        "ground_truth_ids": [name],
    }


def standalone(name):
    query = "Where are parking fees?"
    history = chat(f"Is {name} sold out?", "No.")
    labels = {"rewrite": query, "ground_truth_ids": ["parking"]}
    return {"id": f"after-{name}", "kind": "standalone", "history": history, "query": query, **labels}


# As typed, all 12 follow-ups miss at 5 and all 4 standalone turns hit.
TURNS = [*map(follow_up, PRODUCTS), *map(standalone, PRODUCTS[:4])]
STORE = {"retriever": DOCUMENTS}


def perfect(query, history):
    return query.replace("its", f"the {history[0]['content'].split()[-1]}")


def idle(query, history):
    return query


def inventive(query, history):
    return "What is the ambercam warranty in Lisbon for 2031?"


def missed(report, pipeline=None):
    measures = report.pipelines[pipeline].measures if pipeline else report.measures
    return {name for name, measure in measures.items() if measure.verdict == "missed"} - {"P95", "P99"}
