"""Regenerates the shipped price table. Run it when the version of genai-prices changes."""

from ctxdbg.analysis.cost.catalogue import TABLE, generate_table

if __name__ == "__main__":
    TABLE.write_bytes(generate_table())
