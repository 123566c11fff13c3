#include "backend/devices.h"
