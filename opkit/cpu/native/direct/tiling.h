// What a direct launch's host code gets from CANN's tiling headers, which bring in <iostream> too.
#pragma once

#include <iostream>

#include "opkit/host/matmul_tiling.h"
