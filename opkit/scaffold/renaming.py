"""The spellings of an operator's name, before and after `opkit rename`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from opkit.model.names import snake_case
from opkit.model.project import Operator


class Renaming:
    def __init__(self, operators: Sequence[Operator], name: str, op_type: str) -> None:
        self.operator = operator = operators[0]
        self.name, self.op_type = name, op_type
        self.definitions = {each.definition.location.path: each.definition for each in operators}
        self.old_name, self.old_type = operator.name, operator.op_type
        self.snake = {snake_case(self.old_type): snake_case(op_type), self.old_name: name}
        self.names = {**self.snake, self.old_type: op_type}
        self._spellings = {old.upper(): new.upper() for old, new in self.snake.items()}
        self._spellings |= self.names
        snake = "|".join(map(re.escape, sorted(self.snake, key=len, reverse=True)))
        self._part = re.compile(
            rf"(?<![A-Za-z0-9])(?:{snake}|{snake.upper()})(?![A-Za-z0-9])|(?<![A-Z]){self.old_type}(?![a-z0-9])"
        )
        self.mention = re.compile(
            rf"\b(?:{snake}|{self.old_type}|aclnn{self.old_type}(?:GetWorkspaceSize)?)\b", re.ASCII
        )

    def is_mentioned(self, content: bytes) -> bool:
        return any(spelling.encode() in content for spelling in self._spellings)

    def within(self, word: str) -> str:
        """The word with each part that is the name replaced, as in `NsMyOp` and `MY_OP_H`."""
        return self._part.sub(lambda found: self._spellings[found[0]], word)

    def file_name(self, name: str) -> str:
        """Only the first part: in `tile_tile.h` and `test_tile.py` the rest is the layout's."""
        if name.startswith(("op_", "arch", "ascend", "CMakeLists", "README")) and not name.startswith(
            self.old_name
        ):
            return name
        return self._part.sub(lambda found: self._spellings[found[0]], name, count=1)
