"""Datasets: users' files, the papers' named sets and blobs, and their preparation for training."""

from ...learning.split import stratified_split
from .dataset import Dataset
from .named import DATASETS, blobs, load
from .reader import read
from .standardiser import Standardiser

__all__ = ["DATASETS", "Dataset", "Standardiser", "blobs", "load", "read", "stratified_split"]
