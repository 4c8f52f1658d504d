"""Datasets: users' files, the papers' named sets and blobs, and their preparation for training."""

from .dataset import Dataset
from .named import DATASETS, blobs, load
from .preparation import Standardiser, stratified_split
from .reader import read

__all__ = ["DATASETS", "Dataset", "Standardiser", "blobs", "load", "read", "stratified_split"]
