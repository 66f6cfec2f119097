#include "tracefab/riscv/control.hpp"
