# shellcheck shell=sh
# The settings that every test runs under: both validation layers, and a private kernel cache.
# A message from Vulkan's layer stops the process.
export ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1 ZE_ENABLE_HANDLE_LIFETIME=1
export VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation VK_KHRONOS_VALIDATION_VALIDATE_SYNC=1
export VK_KHRONOS_VALIDATION_DEBUG_ACTION=VK_DBG_LAYER_ACTION_LOG_MSG:VK_DBG_LAYER_ACTION_BREAK
export ZEVK_HOME="$ZEVK_BUILD_DIR" XDG_CACHE_HOME="$ZEVK_BUILD_DIR/tests/cache"
export LSAN_OPTIONS="suppressions=$ZEVK_SOURCE_DIR/tests/leaks.supp:print_suppressions=0"
export UBSAN_OPTIONS=print_stacktrace=1
# LeakSanitizer can misjudge the bounds of a loaded module's thread variables, and crash.
export ASAN_OPTIONS=intercept_tls_get_addr=0
# The drivers and GLib are not instrumented, and their own synchronisation is invisible.
export TSAN_OPTIONS=ignore_noninstrumented_modules=1
if [ -n "$ZEVK_RUNTIME" ]; then
    export PATH="$ZEVK_RUNTIME/bin:$PATH"
    export VK_ADD_LAYER_PATH="$ZEVK_BUILD_DIR/tests/validation.json"
fi
