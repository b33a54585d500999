"""Joins pyarrow record batches through libjoinbench, with ctypes alone."""

import ctypes
from ctypes import c_bool, c_char_p, c_void_p

import pyarrow as pa

pointer_in = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Session:
    def __init__(self, path: str = "libjoinbench.so.0") -> None:
        self.library = ctypes.CDLL(path)
        self.library.jb_open.restype = c_void_p
        self.library.jb_join.restype = c_bool
        self.library.jb_last_error.restype = c_char_p
        self.handle = c_void_p(self.library.jb_open())

    def close(self) -> None:
        self.library.jb_close(self.handle)
        self.handle = c_void_p()

    def join(self, left: pa.RecordBatch, right: pa.RecordBatch, **options: object) -> pa.Table:
        capsules = (*left.__arrow_c_array__(), *right.__arrow_c_array__())
        inputs = map(c_void_p, map(pointer_in, capsules, (b"arrow_schema", b"arrow_array") * 2))
        words = [str(word).encode() for option in options.items() for word in option]
        stream = (c_void_p * 5)()  # a struct ArrowArrayStream
        if not self.library.jb_join(
            self.handle, *inputs, (c_char_p * (len(words) + 1))(*words), stream
        ):
            raise ValueError(self.library.jb_last_error(self.handle).decode(errors="replace"))
        return pa.RecordBatchReader._import_from_c(ctypes.addressof(stream)).read_all()


if __name__ == "__main__":
    orders = pa.record_batch({"id": [7, 8, None], "total": [120.0, 35.5, 9.0]})
    customers = pa.record_batch({"id": [7, 9], "name": ["Ada", "Grace"]})
    session = Session()
    print(session.join(orders, customers, on="id", type="left").sort_by("total").to_pydict())
    session.close()
