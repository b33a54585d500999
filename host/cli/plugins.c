#include "cli/plugins.h"

#include <dlfcn.h>
#include <string.h>

#include "check/digest.h"

enum { LONGEST_NAME = 15 }; // fits the columns of `verify`

static bool check_plugin(const jb_plugin *plugin, const char *path, jb_arena *arena,
                         jb_error *error) {
    if (!plugin)
        return JB_FAIL(error, "--plugin %s: it does not define jb_this_plugin", path);
    if (plugin->abi != JB_PLUGIN_ABI)
        return JB_FAIL(error, "--plugin %s: its abi is %d, not %d; build it with this joinbench.h",
                       path, plugin->abi, JB_PLUGIN_ABI);
    if (!plugin->name || !plugin->join)
        return JB_FAIL(error, "--plugin %s: it needs a name and a join", path);
    const char *const name = plugin->name;
    if (*name < 'a' || strlen(name) > LONGEST_NAME ||
        name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        return JB_FAIL(error,
                       "--plugin %s: its name must be a letter and up to %d more lower-case "
                       "letters, digits and hyphens",
                       path, LONGEST_NAME - 1);
    return !jb_parse_values(&(jb_values){0}, JB_AXIS_STRATEGY, name, "", arena, &(jb_error){0}) ||
           JB_FAIL(error, "--plugin %s: the name %s is taken", path, name);
}

bool jb_load_plugin(const char *path, jb_arena *arena, jb_error *error) {
    size_t place = JB_STRATEGIES;
    while (jb_value_name(JB_AXIS_STRATEGY, place))
        place++;
    if (place == JB_COUNT(jb_strategies))
        return JB_FAIL(error, "--plugin may be given at most %d times", JB_MOST_PLUGINS);
    // A name with no slash would be looked for among the system's libraries.
    const char *const file = jb_format(arena, error, "%s%s", strchr(path, '/') ? "" : "./", path);
    const char *const flags = jb_add_flag("", JB_OPTION_PLUGIN, path, arena, error);
    JB_TRY(file && flags);
    void *const library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return JB_FAIL(error, "--plugin: %s", dlerror());
    const jb_plugin *const plugin = dlsym(library, "jb_this_plugin");
    JB_TRY(check_plugin(plugin, path, arena, error));
    jb_strategy_info *const added = &jb_strategies[place];
    *added = (jb_strategy_info){
        .name = plugin->name, .needs_key = !plugin->needs_no_equality, .plugin = plugin};
    snprintf(added->flags, sizeof added->flags, "%s", flags);
    return true;
}

bool jb_default_to_plugins(jb_invocation *in, jb_error *error) {
    jb_values *const strategies = &in->grid.axes[JB_AXIS_STRATEGY];
    const bool given = strategies->count;
    for (size_t i = JB_STRATEGIES; !given && jb_value_name(JB_AXIS_STRATEGY, i); i++)
        JB_TRY(jb_parse_values(strategies, JB_AXIS_STRATEGY, jb_strategies[i].name, "--plugin",
                               &in->arena, error));
    return true;
}

bool jb_check_plugin(jb_invocation *in, const jb_execution *e, jb_error *error) {
    const jb_strategy_info *const strategy = &jb_strategies[e->chosen.strategy];
    if (!strategy->plugin)
        return true;
    jb_pool *const pool = in->machine.all_cores;
    jb_digest expected = {0};
    if (jb_digest_reference(&expected, e->query, true, UINT64_MAX, pool, error) &&
        !jb_result_is_right(e->query, &e->result, &expected, pool, error) && !jb_failed(error)) {
        in->wrong = true;
        fputs("joinbench: WRONG RESULT\n", stderr);
        jb_print_mismatch(stderr, e->query, &e->result, &expected, pool, error);
        jb_set_error(error, "the plug-in %s is wrong, so nothing was written", strategy->name);
    }
    jb_digest_release(&expected);
    return !jb_failed(error);
}
