"""Runs the commands that the docs and the help show, in a scratch folder of simulated inputs."""

import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass, field

SHELL_LANGUAGES = {"sh", "bash", "shell", "console"}
MARKS = {"", "not run", "output differs", "fails", "file"}
# Anything else might install, download or take long, so its block has to say that it is not run.
HARMLESS = re.compile(r"numerus|ls|cat|head|echo|printf|build/examples/\w+")
NOT_LOCAL = re.compile(r"fmri fetch(?!.* --list)|--slurm(?!.* --dry-run)|neuromarker task")
EXCUSE = re.compile(r"\s# (needs|takes) \w")
NOT_BUILT = "This part is built separately"


@dataclass
class Command:
    text: str
    shown: list = field(default_factory=list)  # The lines that the page shows it to print.


def commands_of(text, is_console=False):
    found = []
    for line in re.sub(r"\\\n\s*", "", text).splitlines():
        if not is_console:
            found += [Command(line)] if line.strip() and not line.startswith("#") else []
        elif line.startswith("$ "):
            found.append(Command(line[2:]))
        else:
            found[-1].shown.append(line)
    return found


def programs_of(line):
    """The words of each program in a line of shell, without assignments and redirections."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    programs = [[]]
    for word in lexer:
        if word in ("<", ">", ">>"):
            next(lexer)
        elif word in ("|", "||", "&&", ";", "(", ")"):
            programs.append([])
        elif programs[-1] or not re.match(r"\w+=|do$|then$", word):
            programs[-1].append(word)
    return [words for words in programs if words]


def first_absent(shown, printed):
    """The first shown line that is not printed, in order. A page may leave lines out."""
    rest = (line.split() for line in printed.splitlines())
    for line in shown:
        if line.strip() not in ("", "...") and line.split() not in rest:
            return line
    return None


class Session:
    """One reader's folder. Each input is copied in when a command or a file first names it."""

    def __init__(self, build, inputs, folder):
        self.inputs, self.folder = inputs, folder
        self.problems, self.skipped = [], []
        self.build, self.python = build, ""
        self.environment = {
            **os.environ, "PATH": f"{build}/bin:{os.environ['PATH']}", "OMP_WAIT_POLICY": "passive",
            "NUMERUS_CACHE": str(inputs / ".cache"), "TEMPLATEFLOW_HOME": str(folder), "FSLDIR": ""}
        (folder / "build").symlink_to(build)

    def follow(self, block):
        if block.mark not in MARKS or not block.language or (
                block.mark not in ("", "fails") and not block.detail):
            self.problems.append(f"{block.place}: a block needs a language, and a mark a reason")
        elif block.mark == "file":
            self.bring(block.text)
            (self.folder / block.detail).write_text(block.text)
        elif block.language == "python":
            compile(block.text, block.place, "exec")
            self.python += "" if block.mark == "not run" else block.text
        elif block.language in SHELL_LANGUAGES:
            commands = commands_of(block.text, block.language == "console")
            script = "\n".join(command.text for command in commands)
            if self.start(["bash", "-n", "-c", script]).returncode != 0:
                self.problems.append(f"{block.place}: this is not valid shell")
                return
            for command in commands:
                self.check(command, block.place, block.mark)

    def run_python(self, place):
        """A page's Python is one script, as in a notebook."""
        python = self.build / "venv/bin/python"
        if self.python and not (self.build / "python/numerus").exists():
            self.skipped.append(f"{place}: the Python package is not built")
        elif self.python:
            self.bring(re.sub(r"(out=|save\()\S+", "", self.python))
            outcome = self.start([python, "-B", "-c", self.python])
            if outcome.returncode != 0:
                self.problems.append(f"{place}: its Python failed:\n{outcome.stdout}")

    def check(self, command, place, mark=""):
        excused = mark == "not run" or EXCUSE.search(command.text)
        problem = self.parse(command) if excused else self.run(command, mark)
        if problem:
            found = self.skipped if NOT_BUILT in problem else self.problems
            found.append(f"{place}: {command.text}\n{problem}")

    def parse(self, command):
        for words in programs_of(command.text):
            if os.path.basename(words[0]) == "numerus":
                outcome = self.start(["numerus", *words[1:], "--parse-only"])
                if outcome.returncode != 0:
                    return outcome.stdout
        return None

    def run(self, command, mark):
        if NOT_LOCAL.search(command.text) or not all(
                HARMLESS.fullmatch(words[0]) for words in programs_of(command.text)):
            return "A test may not run this. Put <!-- not run: REASON --> above its block."
        self.bring(command.text)
        outcome = self.start(["bash", "-o", "pipefail", "-c", command.text])
        if outcome.returncode not in ((1, 2) if mark == "fails" else (0,)):
            return f"It ended with status {outcome.returncode}:\n{outcome.stdout}"
        absent = first_absent(command.shown, outcome.stdout)
        if absent is not None and mark != "output differs":
            return f"It does not print\n{absent}\nbut\n{outcome.stdout}"
        return None

    def bring(self, text):
        text = re.sub(r"--out \S+", "", text)
        names = set(re.findall(r"(?<![\w/.-])\w[\w.-]*", text))
        for name in names | {name.replace(".nii.gz", ".json") for name in names}:
            source, copy = self.inputs / name, self.folder / name
            if source.exists() and not copy.exists():
                (shutil.copytree if source.is_dir() else shutil.copy2)(source, copy)

    def start(self, words):
        return subprocess.run(words, cwd=self.folder, env=self.environment, timeout=600, text=True,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT)
