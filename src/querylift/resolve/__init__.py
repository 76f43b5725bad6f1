"""Turn a follow-up into a standalone question: rules, gate, writers and guard, joined in `funnel`."""
