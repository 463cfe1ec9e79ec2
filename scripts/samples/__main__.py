"""Write the synthetic traces in sample_traces/. Run from the project's root: python -m scripts.samples"""

from pathlib import Path

from scripts.samples.files import sample_files

for name, text in sample_files().items():
    Path("sample_traces", name).write_text(text, encoding="utf-8", newline="\n")
