"""Names what a reader would change to fix a finding: a file, a command, an MCP server or a tool."""

from ctxdbg.analysis.tools.runs import ToolRun
from ctxdbg.model import Target, TargetKind
from ctxdbg.support.text.call_names import command_of, file_of


def is_mcp(tool: str) -> bool:
    return "__" in tool


def target_of_tool(tool: str) -> Target:
    if is_mcp(tool):
        return Target(TargetKind.SERVER, tool.removeprefix("mcp__").partition("__")[0])
    return Target(TargetKind.TOOL, tool)


def target_of_run(run: ToolRun) -> Target:
    if run.call and not is_mcp(run.tool):
        if path := file_of(run.call):
            return Target(TargetKind.FILE, path)
        if command := command_of(run.call):
            return Target(TargetKind.COMMAND, command)
    return target_of_tool(run.tool)
