"""Cross-validates on a bundled data set in joblib's worker processes."""

from sklearn import datasets, model_selection, svm

features, labels = datasets.load_iris(return_X_y=True)
print(model_selection.cross_val_score(svm.SVC(), features, labels, n_jobs=2).round(4))
