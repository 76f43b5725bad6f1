"""An invented company's handbook in Chinese and English, for trying querylift with no data of your own.

The passages and turns are model-written, and the labels model-labelled. A standalone turn is its own `rewrite`.
"""

from pathlib import Path

PASSAGES = Path(__file__).with_name("passages.jsonl")
TURNS = Path(__file__).with_name("turns.jsonl")
DEMO = Path(__file__).with_name("demo.jsonl")
