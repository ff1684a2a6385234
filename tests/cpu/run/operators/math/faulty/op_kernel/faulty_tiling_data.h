#pragma once

struct FaultyTilingData {
    uint32_t length;
    char fault[28];
};
