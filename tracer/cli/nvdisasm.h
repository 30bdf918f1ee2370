// What a copy of nvdisasm is good for.
#ifndef HT_CLI_NVDISASM_H
#define HT_CLI_NVDISASM_H

enum {
    // Older ones, such as 12.1, cannot read the cubins of CUDA 13.
    HT_OLDEST_NVDISASM = 12060,
};

// The toolkit that `nvdisasm --version` names, as 12060 for 12.6; or 0 if it does not run.
int ht_nvdisasm_release(const char *path);

#endif
