// The C SDK of Saltern. This is the one header that a module includes.
//
// Memory: all that the SDK hands out lasts until the module's function returns, and is never freed
// by the module. Errors: the first one is held, host calls do nothing from then on, and it becomes
// the function's answer unless salt_catch() takes it.
#pragma once

#include "salt/host.h"   // IWYU pragma: export
#include "salt/module.h" // IWYU pragma: export
#include "salt/value.h"  // IWYU pragma: export
