"""One run of each command and view on the samples, by name."""

SHOPPING = "sample_traces/shopping-en.jsonl"
TEAM = "sample_traces/orchestrator.jsonl"

COMMANDS = {
    "inspect": f"inspect {SHOPPING}",
    "inspect-folder": "inspect sample_traces",
    "inspect-turn": f"inspect {SHOPPING} --turn 13",
    "inspect-cost": "inspect sample_traces/cache-break.jsonl --cost",
    "diff": f"diff {SHOPPING} 12 13",
    "diff-recordings": f"diff sample_traces/shopping-healthy.jsonl {SHOPPING}",
    "show": f"show {SHOPPING} 13",
    "facts": f"facts {SHOPPING}",
    "facts-chinese": "facts sample_traces/shopping-zh.jsonl",
    "why": f"why 6000 {SHOPPING}",
    "why-agents": f"why 8.90 {TEAM}",
    "blame": f"blame {SHOPPING} 13",
    "check": "check sample_traces",
    "agents": f"agents {TEAM}",
    "simulate": f"simulate {SHOPPING} --recommended",
    "export": f"export {SHOPPING} --redact -o out.jsonl",
    "explain": "explain bloated-output",
    "facts-all": f"facts {SHOPPING} --all",
    "remind": f"remind {SHOPPING}",
    "report": f"report {SHOPPING} -o page.html",
    "simulate-search": f"simulate {SHOPPING} --search",
    "stats": "stats sample_traces --by model",
}
