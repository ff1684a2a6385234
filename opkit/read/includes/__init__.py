"""The one place where `#include` is followed. docs/includes.md has the rules."""
