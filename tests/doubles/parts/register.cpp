// Libraries record what they register, and the tools read it back.
static char recorded[1 << 16];

extern "C" void Record(const char* text) { __builtin_strcat(recorded, text); }
extern "C" const char* TbeLoadSoAndSaveToRegistry() { return recorded; }
