"""CMake's commands, by family. A family is imported when one of its commands first runs."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from opkit.read.cmake.interpreter import Interpreter

Handler = Callable[["Interpreter", list[str]], None]

_FAMILIES = {
    "basic": "set unset option message project cmake_minimum_required cmake_policy cmake_parse_arguments"
    " include include_guard add_subdirectory",
    "lists": "list",
    "strings": "string separate_arguments",
    "arithmetic": "math",
    "paths": "get_filename_component cmake_path",
    "files": "file aux_source_directory",
    "properties": "set_property get_property set_target_properties get_target_property"
    " set_directory_properties set_source_files_properties",
    "targets": "add_library add_executable add_custom_target target_sources target_include_directories"
    " target_compile_definitions target_compile_options target_link_libraries include_directories"
    " add_definitions add_compile_definitions add_compile_options link_libraries npu_op_library",
    "outside": "execute_process find_package find_path find_file find_library find_program"
    " find_package_handle_standard_args",
    "downloads": "fetchcontent_declare fetchcontent_populate fetchcontent_makeavailable"
    " fetchcontent_getproperties externalproject_add externalproject_get_property add_cann_third_party",
}
_FAMILY_OF = {name: family for family, names in _FAMILIES.items() for name in names.split()}

_WITHOUT_EFFECT = (
    "add_custom_command add_dependencies add_link_options add_test ascendc_compile_definitions"
    " ascendc_compile_options ascendc_include_directories cmake_print_properties cmake_print_variables"
    " configure_file define_property enable_language enable_testing export install link_directories"
    " mark_as_advanced npu_op_kernel_library npu_op_package npu_op_package_add source_group"
    " target_link_directories target_link_options"
)
WITHOUT_EFFECT = frozenset(_WITHOUT_EFFECT.split())
"""These set no variable, and nothing that opkit reads of a target."""


@cache
def handler(name: str) -> Handler | None:
    if name not in _FAMILY_OF:
        return None
    found: Handler = getattr(import_module(f"{__name__}.{_FAMILY_OF[name]}"), f"run_{name}")
    return found
