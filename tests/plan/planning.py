"""Planning a tree, and asking a real preprocessor what it makes of the plan."""

import subprocess

from opkit.plan.planner import make_plans
from opkit.plan.selection import Selection
from opkit.read.includes.project import BuildPurpose
from opkit.read.project import open_project
from tests.trees import write_tree

FOR_ANOTHER_MACHINE = BuildPurpose(is_for_another_machine=True)


def planned(root, purpose=FOR_ANOTHER_MACHINE, toolkit=None, **selection):
    return make_plans(
        open_project(root, toolkit=toolkit, units=selection.get("units", ())), Selection(**selection), purpose
    )


def plans(root, **selection):
    return planned(root, **selection).plans


def plan(root, **selection):
    (only,) = plans(root, **selection)
    return only


def preprocess(folder, source, include_folders, *options):
    """The words that are left of a source."""
    command = ["g++", "-E", "-P", "-w", "-nostdinc", "-x", "c++", source, *options]
    command += [f"-I{path}" for path in include_folders]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def staged_words(whole, folder, source, include_folders, *options):
    """With every file of the plan in place, as in an installed vendor."""
    files = {name: whole.read(name) for name in whole.files}
    write_tree(folder, files | {f"{path}/.keep": "" for path in include_folders})
    return preprocess(folder, source, include_folders, *options)


def kernel_words(whole, folder, index=0):
    operator = whole.operators[index]
    searched = ["ascendc/common", *operator.kernel_include_folders]
    return staged_words(whole, folder, operator.kernel_entry, searched, *operator.options.compile_options)


def tiling_words(whole, folder, index=0):
    source = whole.operators[index].sources.tiling[0]
    options = whole.by_role["tiling"].options if "tiling" in whole.by_role else ()
    return staged_words(whole, folder, source, whole.include_folders[source], *options)
