"""Fine-tunes a chat model to be the LLM writer. Everything but `chats` needs the `sft` extra."""
