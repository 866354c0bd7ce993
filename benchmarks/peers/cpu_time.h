// The processor time of this thread, which other programs on the machine do not add to.
#pragma once
#include <ctime>

inline double microseconds() {
  timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}
