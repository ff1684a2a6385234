// Finds functions as CANN does: in the vendors of ASCEND_CUSTOM_OPP_PATH, then in those of the toolkit.
#pragma once

#include <dlfcn.h>
#include <unistd.h>

#include <c10/util/Exception.h>

#include <algorithm>
#include <cctype>
#include <fstream>
#include <iterator>
#include <sstream>

#include "opkit/extension/binding.h"

namespace opkit::extension {

inline std::vector<std::string> split(const std::string& text, char separator) {
    std::vector<std::string> parts;
    std::istringstream stream(text);
    for (std::string part; std::getline(stream, part, separator);) {
        if (!part.empty()) parts.push_back(part);
    }
    return parts;
}

inline std::string variable(const char* name) { return getenv(name) == nullptr ? "" : getenv(name); }

inline std::vector<std::string> vendor_folders() {
    std::vector<std::string> folders = split(variable("ASCEND_CUSTOM_OPP_PATH"), ':');
    if (variable("ASCEND_OPP_PATH").empty()) return folders;
    const std::string vendors = variable("ASCEND_OPP_PATH") + "/vendors/", key = "load_priority=";
    std::ifstream config(vendors + "config.ini");
    for (std::string line; std::getline(config, line);) {
        line = line.substr(0, line.find('#'));
        line.erase(std::remove_if(line.begin(), line.end(), [](unsigned char c) { return std::isspace(c); }),
                   line.end());
        if (line.find(key) == std::string::npos) continue;
        for (const std::string& name : split(line.substr(line.find(key) + key.size()), ','))
            folders.push_back(vendors + name);
    }
    return folders;
}

// Its words, stars, commas and parentheses, without comments and without const.
inline std::vector<std::string> tokens_of(const std::string& text) {
    std::vector<std::string> tokens;
    const auto is_letter = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
    for (size_t at = 0, end; at < text.size(); at = end) {
        end = at + 1;
        if (text.compare(at, 2, "//") == 0) {
            end = std::min(text.find('\n', at), text.size());
        } else if (text.compare(at, 2, "/*") == 0) {
            end = std::min(text.find("*/", at + 2), text.size()) + 2;
        } else if (!std::isspace(static_cast<unsigned char>(text[at]))) {
            while (is_letter(text[at]) && end < text.size() && is_letter(text[end])) ++end;
            if (text.compare(at, end - at, "const") != 0) tokens.push_back(text.substr(at, end - at));
        }
    }
    return tokens;
}

// Of a function's parameters, with commas. Empty if the header does not declare it.
inline std::string declared_types(const std::string& header, const std::string& function) {
    std::ifstream file(header);
    const std::vector<std::string> tokens = tokens_of({std::istreambuf_iterator<char>(file), {}});
    std::string types;
    size_t at = std::find(tokens.begin(), tokens.end(), function) - tokens.begin() + 2;
    for (; at + 1 < tokens.size() && tokens[at] != ")"; ++at) {
        const bool is_name = tokens[at + 1] == "," || tokens[at + 1] == ")";
        if (!is_name) types += tokens[at];
    }
    return types;
}

// dlsym also searches the libraries that this one needs, and CANN's own may be among them.
inline void* own_function(void* library, const std::string& name) {
    void* function = dlsym(library, name.c_str());
    Dl_info owner;
    if (function == nullptr || dladdr(function, &owner) == 0) return nullptr;
    return dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD) == library ? function : nullptr;
}

struct AclnnFunctions {
    void* first;
    int (*second)(void* workspace, uint64_t bytes, void* executor, void* stream);
};

inline AclnnFunctions find_functions(const Binding& binding) {
    const std::string name = binding.function, first = name + "GetWorkspaceSize";
    std::string unloadable;
    // CANN's own library is not searched: its function of the same name would be another operator.
    for (const std::string& folder : vendor_folders()) {
        const std::string path = folder + "/op_api/lib/libcust_opapi.so";
        if (access(path.c_str(), F_OK) != 0) continue;
        void* library = dlopen(path.c_str(), RTLD_LAZY);
        if (library == nullptr) {
            unloadable += std::string(" ") + dlerror() + ".";
            continue;
        }
        const AclnnFunctions found = {own_function(library, first),
                                      reinterpret_cast<decltype(found.second)>(own_function(library, name))};
        if (found.first == nullptr || found.second == nullptr) continue;
        const std::string types = declared_types(folder + "/op_api/include/" + binding.header, first);
        TORCH_CHECK(types.empty() || types == binding.c_types, binding.name, " was bound to ", first, "(",
                    binding.c_types, "), and ", path, " has ", first, "(", types,
                    "). Build the package and the binding from the same sources.");
        return found;
    }
    TORCH_CHECK(false, "No installed vendor has ", first, ".", unloadable, " Install the package of ", binding.name,
                ", and source its set_env.bash. `opkit doctor` checks that.");
}

template <typename Function> Function* cann_function(const char* library, const char* name) {
    void* loaded = dlopen(library, RTLD_LAZY);
    void* function = loaded == nullptr ? nullptr : dlsym(loaded, name);
    TORCH_CHECK(function != nullptr, dlerror(), ". Source CANN's set_env.sh.");
    return reinterpret_cast<Function*>(function);
}

// Beside the extension, or else wherever the system's loader looks.
inline void* kernel_library(const std::string& name) {
    static const char anchor = 0;
    Dl_info own;
    const std::string path = dladdr(&anchor, &own) != 0 ? own.dli_fname : "";
    const std::string beside = path.substr(0, path.rfind('/') + 1) + name;
    void* library = dlopen((access(beside.c_str(), F_OK) == 0 ? beside : name).c_str(), RTLD_NOW);
    TORCH_CHECK(library != nullptr, dlerror(), ". Put ", name, " beside ", path, ".");
    return library;
}

}  // namespace opkit::extension
