"""Finds a molecule's features by the definitions in RDKit's data directory."""

from pathlib import Path

from rdkit import Chem, RDConfig
from rdkit.Chem import ChemicalFeatures

aspirin = Chem.MolFromSmiles("CC(=O)Oc1ccccc1C(=O)O")
factory = ChemicalFeatures.BuildFeatureFactory(str(Path(RDConfig.RDDataDir, "BaseFeatures.fdef")))
print(Chem.MolToInchiKey(aspirin))
print(sorted(feature.GetFamily() for feature in factory.GetFeaturesForMol(aspirin)))
