// Files that must not outlive the process, however it ends.
#pragma once

// From now on a signal that ends the process first removes those files, and a file that passes the
// size limit gives a write error. For a program to call: the library sets no handler by itself.
void jb_handle_signals(void);

void jb_remove_on_signal(const char *path);
// Undoes that.
void jb_spare_on_signal(const char *path);
