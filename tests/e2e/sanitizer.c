// These tests free little, because each test has its own process. So LeakSanitizer checks only the
// Smolder that they run, and the unit tests.

int __lsan_is_turned_off(void) // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
{
	return 1;
}
