"""Writes the shipped price table anew. Run it after a change of genai-prices in the lock file."""

from ctxdbg.analysis.cost.catalogue import TABLE, generate_table

if __name__ == "__main__":
    TABLE.write_bytes(generate_table())
