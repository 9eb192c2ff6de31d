// qlane, then a user's statically dispatched Highway code.
#include "dispatched.h"
#include "static_highway.h"

bool highway_last_works() { return quantizes_on_every_target() && static_highway_works(); }
