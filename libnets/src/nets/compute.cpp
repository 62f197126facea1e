#include "numerus/nets/compute.hpp"
