#pragma once

namespace sylar {

/// One `T` for the process, made on first use. It is never destroyed, so that threads and static
/// destructors may use it during exit.
template <class T>
class Singleton {
public:
    static T* GetInstance() {
        static T* const instance = new T;
        return instance;
    }
};

}  // namespace sylar
