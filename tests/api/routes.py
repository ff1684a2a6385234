"""Every way in which a file can reach a build. Each route adds one number to a total."""

import subprocess
from contextlib import contextmanager
from uuid import uuid4

import pytest

from opkit.actions import runner
from opkit.api.finished import FinishedPackages
from tests.trees import write_tree

ON_THE_MACHINE = ["absolute", "nested", "environment", "hiding", "optional", "symlink", "computed"]
BY_OPTIONS = ["folder", "system", "forced"]
IN_THE_PROJECT = ["own", "shadow", "settings", "cmake"]


class Routes:
    """`far` is a folder outside the project, with a space in its name."""

    def __init__(self, far, project, host_folder, names):
        self.far, self.project, self.host, self.names = far, project, project / host_folder, names
        self.values = dict.fromkeys([*ON_THE_MACHINE, *BY_OPTIONS, *IN_THE_PROJECT, "library"], 0)
        files = {
            "environment/outer.h": '#include "below/nested.h"\n',
            "environment/hiding.h": "#define HIDING 0\n",
            "first/.keep": "",
        }
        write_tree(far, files)
        write_tree(project, {"include/shadow.h": "#define SHADOW 0\n"})
        for name in names:
            self.set(name, 0)

    @property
    def environment(self):
        return {"CPATH": f"{self.far}/first:{self.far}/environment", "LIBRARY_PATH": str(self.far)}

    @property
    def total(self):
        return sum(self.values.values())

    @property
    def source(self):
        """C++ that defines `RouteTotal()`."""
        lines = {
            "absolute": f'#include "{self.far}/absolute.h"',
            "nested": "#include <outer.h>",
            "optional": "#if __has_include(<optional.h>)\n#define THERE 1\n#else\n#define THERE 0\n#endif",
            "computed": "#define NAME_ <computed.h>\n#include NAME_",
            "library": 'extern "C" int Library();\n#define LIBRARY Library()',
            "own": '#include "own.h"',
            "shadow": '#include "shadow.h"',
            **dict.fromkeys(["forced", "settings", "cmake"], ""),
        }
        heads = "\n".join(lines.get(name, f"#include <{name}.h>") for name in self.names)
        terms = " + ".join("THERE" if name == "optional" else name.upper() for name in self.names)
        return f'{heads}\nextern "C" [[gnu::visibility("default")]] int RouteTotal() {{ return {terms}; }}\n'

    def set(self, name, value):
        self.values[name] = value = min(value, 1) if name == "optional" else value
        place = {
            "absolute": self.far,
            "nested": self.far / "environment/below",
            "hiding": self.far / "first",
            "own": self.host,
            "shadow": self.host,
            **{option: self.far / option for option in BY_OPTIONS},
        }.get(name, self.far / "environment")
        header, text = place / f"{name}.h", f"#define {name.upper()} {value}\n"
        if name in ("hiding", "shadow", "optional") and not value:
            header.unlink(missing_ok=True)
        elif name == "symlink":
            target = write_tree(self.far, {f"{value}.h": text}) / f"{value}.h"
            header.unlink(missing_ok=True)
            header.symlink_to(target)
        elif name == "library":
            source = f'extern "C" int Library() {{ return {value}; }}'.encode()
            subprocess.run(
                ["g++", "-fPIC", "-xc++", "-c", "-", "-o", "a.o"], input=source, cwd=self.far, check=True
            )
            subprocess.run(["ar", "rcD", "libroute.a", "a.o"], cwd=self.far, check=True)
        elif name == "cmake":
            text = (
                f"add_library(optiling SHARED)\ntarget_compile_definitions(optiling PRIVATE CMAKE={value})\n"
            )
            write_tree(self.project, {"CMakeLists.txt": text})
        elif name == "settings":
            options = [f"-I{self.far}/folder", "-isystem", f"{self.far}/system", "-D", f"SETTINGS={value}"]
            options += ["-include", f"{self.far}/forced/forced.h"]
            host = {"options": options, "libraries": ["route"] if "library" in self.names else []}
            write_tree(self.project, {"opkit.yaml": f"include_folders: [include]\nhost: {host}\n"})
        else:
            write_tree(place, {header.name: text})


@contextmanager
def clean_build():
    """Nothing is reused, apart from opkit's own runtime."""
    recipe_of, salt = runner.recipe_of, uuid4().hex

    def salted(action, inputs):
        is_own = any(word in action.name for word in ("the runtime's", "worker", "precompile"))
        return recipe_of(action, inputs) | ({} if is_own else {"salt": salt})

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runner, "recipe_of", salted)
        patch.setattr(FinishedPackages, "recall", lambda self, folder: [])
        patch.setattr(FinishedPackages, "remember", lambda *arguments: None)
        yield
