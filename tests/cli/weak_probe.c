// Takes a driver function's presence to mean that there is a driver.

extern int cuLaunchKernel(void) __attribute__((weak));

int main(void) { return cuLaunchKernel != 0; }
