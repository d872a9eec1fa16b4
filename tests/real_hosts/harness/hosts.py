"""The driver of each host."""

import json

from .dialects import Call
from .driver import Host, write_json
from .isolation import HOME, PACKAGES, PROJECT, SECOND_PROJECT
from .model import Model

_API_KEY = "scripted"


class Claude(Host):
    name = "claude"
    ready_text = "❯"
    tool_prefix = "mcp__mudpuppy__"

    def write_own_settings(self) -> None:
        settings = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [_API_KEY], "rejected": []},
            "projects": {str(PROJECT): {"hasTrustDialogAccepted": True}},
        }
        write_json(HOME / ".claude.json", settings)

    def command(self, model: Model) -> list[str]:
        return [str(PACKAGES / "@anthropic-ai/claude-code-linux-x64/claude")]

    def headless_arguments(self, prompt: str) -> list[str]:
        return ["-p", prompt]

    def model_variables(self, model: Model) -> dict[str, str]:
        return {
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": _API_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def shell(self, command: str, **more: object) -> Call:
        return Call("Bash", {"command": command, **more})

    def write(self, path: str, text: str) -> Call:
        return Call("Write", {"file_path": str(PROJECT / path), "content": text + "\n"})

    def edit(self, path: str, old: str, new: str) -> Call:
        file = str(PROJECT / path)
        return Call("Edit", {"file_path": file, "old_string": old, "new_string": new})

    def read(self, path: str) -> Call:
        return Call("Read", {"file_path": str(PROJECT / path)})


class Codex(Host):
    name = "codex"
    ready_text = "· ~/"
    tool_prefix = "mcp__mudpuppy."

    # Codex skips a hook until its user has trusted it in /hooks.
    trusts_hooks = True

    def write_own_settings(self) -> None:
        (HOME / ".codex").mkdir(exist_ok=True)
        (HOME / ".codex/config.toml").write_text(
            "check_for_update_on_startup = false\n"
            "analytics.enabled = false\n\n"
            f'[projects."{PROJECT}"]\n'
            'trust_level = "trusted"\n\n'
            f'[projects."{SECOND_PROJECT}"]\n'
            'trust_level = "trusted"\n'
        )

    def command(self, model: Model) -> list[str]:
        program = PACKAGES / "@openai/codex-linux-x64/vendor/x86_64-unknown-linux-musl/bin/codex"
        provider = f'{{name="scripted", base_url="{model.url}/v1", wire_api="responses"}}'
        command = [str(program), "-c", 'model_provider="scripted"']
        command += ["-c", f"model_providers.scripted={provider}"]
        if self.trusts_hooks:
            command.append("--dangerously-bypass-hook-trust")
        return command

    def headless_arguments(self, prompt: str) -> list[str]:
        return ["exec", prompt]

    def model_variables(self, model: Model) -> dict[str, str]:
        return {}

    def shell(self, command: str, **more: object) -> Call:
        return Call("exec_command", {"cmd": command, **more})

    def write(self, path: str, text: str) -> Call:
        patch = f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch\n"
        return Call("apply_patch", patch)

    def edit(self, path: str, old: str, new: str) -> Call:
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n"
        return Call("apply_patch", patch)

    def read(self, path: str) -> Call:
        return self.shell(f"cat {path}")


class Gemini(Host):
    name = "gemini"
    ready_text = "Type your message"
    tool_prefix = "mcp_mudpuppy_"

    def write_own_settings(self) -> None:
        settings = {
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        write_json(HOME / ".gemini/settings.json", settings)
        write_json(HOME / ".gemini/trustedFolders.json", {str(PROJECT): "TRUST_FOLDER"})

    def command(self, model: Model) -> list[str]:
        # With a named model, Gemini CLI does not first ask another model which one to use.
        return [str(PACKAGES / ".bin/gemini"), "--model", "gemini-2.5-pro"]

    def headless_arguments(self, prompt: str) -> list[str]:
        return ["-p", prompt]

    def model_variables(self, model: Model) -> dict[str, str]:
        return {
            "GOOGLE_GEMINI_BASE_URL": model.url,
            "GEMINI_API_KEY": _API_KEY,
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def shell(self, command: str, **more: object) -> Call:
        return Call("run_shell_command", {"command": command, **more})

    def write(self, path: str, text: str) -> Call:
        return Call("write_file", {"file_path": path, "content": text + "\n"})

    def edit(self, path: str, old: str, new: str) -> Call:
        change = {"old_string": old, "new_string": new, "instruction": "Change the line."}
        return Call("replace", {"file_path": path, **change})

    def read(self, path: str) -> Call:
        return Call("read_file", {"file_path": path})


class OpenCode(Host):
    name = "opencode"
    ready_text = "Ask anything"
    tool_prefix = "mudpuppy_"

    def write_own_settings(self) -> None:
        settings = {"autoupdate": False, "snapshot": False}
        write_json(HOME / ".config/opencode/opencode.json", settings)

    def command(self, model: Model) -> list[str]:
        return [str(PACKAGES / "opencode-linux-x64/bin/opencode")]

    def headless_arguments(self, prompt: str) -> list[str]:
        return ["run", prompt]

    def model_variables(self, model: Model) -> dict[str, str]:
        provider = {
            "npm": "@ai-sdk/anthropic",
            "options": {"baseURL": f"{model.url}/v1", "apiKey": _API_KEY},
            "models": {"scripted": {}},
        }
        settings = {"model": "scripted/scripted", "provider": {"scripted": provider}}
        return {
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            # OpenCode tries to install a package beside any plugin, and waits for that.
            "npm_config_offline": "true",
        }

    def shell(self, command: str, **more: object) -> Call:
        return Call("bash", {"command": command, **more})

    def write(self, path: str, text: str) -> Call:
        return Call("write", {"filePath": path, "content": text + "\n"})

    def edit(self, path: str, old: str, new: str) -> Call:
        return Call("edit", {"filePath": path, "oldString": old, "newString": new})

    def read(self, path: str) -> Call:
        return Call("read", {"filePath": path})


class Pi(Host):
    name = "pi"
    ready_text = "scripted"
    tool_prefix = "mcp__mudpuppy__"

    def write_own_settings(self) -> None:
        write_json(HOME / ".pi/agent/settings.json", {"defaultProjectTrust": "always"})

    def command(self, model: Model) -> list[str]:
        # pi takes a model's address only from this file.
        provider = {
            "baseUrl": model.url,
            "api": "anthropic-messages",
            "apiKey": _API_KEY,
            "models": [{"id": "scripted"}],
        }
        write_json(HOME / ".pi/agent/models.json", {"providers": {"scripted": provider}})
        return [str(PACKAGES / ".bin/pi"), "--model", "scripted/scripted"]

    def headless_arguments(self, prompt: str) -> list[str]:
        return ["-p", prompt]

    def model_variables(self, model: Model) -> dict[str, str]:
        return {"PI_OFFLINE": "1"}

    def shell(self, command: str, **more: object) -> Call:
        return Call("bash", {"command": command, **more})

    def write(self, path: str, text: str) -> Call:
        return Call("write", {"path": path, "content": text + "\n"})

    def edit(self, path: str, old: str, new: str) -> Call:
        return Call("edit", {"path": path, "edits": [{"oldText": old, "newText": new}]})

    def read(self, path: str) -> Call:
        return Call("read", {"path": path})
