"""Collects the traces of all sample modules."""

import importlib
import json
import pkgutil

from scripts import samples


def sample_files() -> dict[str, str]:
    names = [module.name for module in pkgutil.iter_modules(samples.__path__) if module.name != "__main__"]
    stories = [importlib.import_module(f"{samples.__name__}.{name}") for name in names]
    return {
        name: "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        for story in stories
        if hasattr(story, "traces")
        for name, records in story.traces().items()
    }
