"""Turn what people type into what a retriever needs."""
